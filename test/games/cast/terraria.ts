export default {
  // A name that starts like the prompt or like chat cannot be told from them, nor can one that a terminal hides in part.
  name: (text) =>
    text
      .replace(/\p{Cc}/gu, '')
      .replace(/^[\s:<*]+/, '')
      .slice(0, 20),
  ready: ['Listening on port 7777', ': Server started'],
  join: (_n, name) => [`${name} has joined.`],
  say: (_n, name, text) => [`<${name}> ${text}`, `*${name} ${text}`],
  leave: (_n, name) => [`: ${name} has left.`],
};
