export default {
  name: (text) =>
    text
      .replace(/[^ -~]|[|%",*<>]/g, '')
      .replace(/^[\d ]+/, '')
      .slice(0, 47)
      .trim(),
  ready: ['3: Now accepting new client connections on port 5556.'],
  join: (_n, name) => [`3: Connection request from ${name} from localhost`, `3: ${name} has connected from localhost.`],
  say: (_n, name, text) => [
    `<${name}> ${text}`,
    `${name}: '${text}'`,
    `3: ${name} rules the Romans.`,
    `3: ${name} was rejected: Duplicate login name [localhost].`,
    `3: ${name} was rejected: Connection kicked (5 seconds remaining).`,
  ],
  leave: (_n, name, _others, leader = name) => [
    `3: Lost connection: ${name} from localhost (client disconnected) (player ${leader.slice(0, 47)}).`,
  ],
};
