/** Loopback only, with Nomad's update check and its probes for clouds, Consul and Vault turned off. */
const COMMON = `
bind_addr = "127.0.0.1"
advertise {
  http = "127.0.0.1"
  rpc  = "127.0.0.1"
  serf = "127.0.0.1"
}
disable_update_check        = true
disable_anonymous_signature = true
consul {
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}
`;

/** An emulated client can miss a heartbeat by minutes. */
const SERVER = `
server {
  enabled          = true
  bootstrap_expect = 1
  heartbeat_grace  = "20m"
}
`;

const CLIENT = `
client {
  enabled           = true
  servers           = ["127.0.0.1:4647"]
  network_interface = "lo"
  cpu_total_compute = 2000
  options = {
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
    "driver.allowlist"     = "raw_exec"
  }
}
`;

const PROXY = '/lib/systemd/systemd-socket-proxyd';

/** Listens on one address and passes connections on to another, where either may be a socket file. */
const relay = (from, to) => `systemd-socket-activate -l ${from} ${PROXY} ${to} 2>/dev/null &`;

const agent = (name) => `/opt/nomad agent -config /etc/nomad/${name} -data-dir /var/lib/nomad/${name}`;

/** `shared` are ports on the guest's own loopback that each client also finds on its own. */
export async function startServer(guest, shared) {
  await guest.put('/etc/nomad/server/agent.hcl', COMMON + SERVER);
  const relays = [4647, ...shared].map((port) => relay(`/run/port-${port}`, `127.0.0.1:${port}`));
  await guest.put('/etc/nomad/server.sh', `${relays.join('\n')}\nexec ${agent('server')}\n`);
  await guest.sh('systemd-run -q -u nomad-server bash /etc/nomad/server.sh');
}

/** A host of its own in all that a ring can see: its name, its ports, and its /srv, which is /hosts/NAME outside. */
export async function startClient(guest, name, shared, optIn) {
  await guest.put(`/etc/nomad/${name}/agent.hcl`, COMMON + CLIENT);
  await guest.put(`/etc/nomad/${name}/lobbyring.hcl`, optIn);
  const script = [
    `echo ${name} >/proc/sys/kernel/hostname`,
    'ip link set lo up',
    `install -d -o lobbyring /hosts/${name}/lobbyring`,
    `mount --bind /hosts/${name} /srv`,
    ...[4647, ...shared].map((port) => relay(`127.0.0.1:${port}`, `/run/port-${port}`)),
    `exec ${agent(name)}`,
  ];
  await guest.put(`/etc/nomad/${name}.sh`, script.join('\n'));
  await guest.sh(`systemd-run -q -u nomad-${name} unshare --net --uts --mount bash -e /etc/nomad/${name}.sh`);
}

/** Nomad's HTTP API, through bash: its command line takes seconds to start under emulation. */
export async function api(guest, path, body = undefined) {
  const json = body === undefined ? '' : JSON.stringify(body);
  const request = `${body ? 'PUT' : 'GET'} /v1/${path} HTTP/1.0\r\nContent-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`;
  const encoded = Buffer.from(request).toString('base64');
  const answer = await guest.sh(`exec 3<>/dev/tcp/127.0.0.1/4646; base64 -d >&3 <<<${encoded}; cat <&3`);
  if (!/^HTTP\/1\.\d 200/.test(answer)) throw new Error(`${path}: ${answer}`);
  return JSON.parse(answer.slice(answer.indexOf('\r\n\r\n')));
}
