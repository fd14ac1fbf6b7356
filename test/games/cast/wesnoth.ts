import { word } from '../cast.ts';

const line = (text) => `20261226 09:30:10 info server: 127.0.0.1\t${text}`;

export default {
  name: word(20),
  ready: [],
  join: (_n, name) => [line(`${name}\thas logged on`)],
  say: (_n, name, text) => [line(`<${name}> ${text}`), line(`${name}\tcreates a new game: "${text}".`)],
  leave: (_n, name) => [line('connection closed'), line(`${name}\thas logged off`)],
};
