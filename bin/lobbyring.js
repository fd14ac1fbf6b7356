#!/usr/bin/env node
// `import` would first scan the whole bundle for its exports.
process.getBuiltinModule('node:module').createRequire(import.meta.url)('../dist/cli.cjs');
