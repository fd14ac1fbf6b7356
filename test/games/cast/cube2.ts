// Everyone comes from one address.
export default {
  name: (text) => text.replace(/\s/g, '').slice(0, 15),
  ready: ['dedicated server started, waiting for clients...'],
  rejoins: false,
  alive: ['status: 1 remote clients, 0.1 send, 0.2 rec (K/sec)'],
  join: () => ['client connected (127.0.0.1)'],
  say: (n, name, text) => [`${name}: ${text}`, `${name} <good>: ${text}`, `${name} \fs\f5(${n})\fr: ${text}`],
  leave: () => ['disconnected client (127.0.0.1)'],
};
