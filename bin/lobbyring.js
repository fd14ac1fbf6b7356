#!/usr/bin/env node
// CommonJS, by the package.json beside it, so that Node need not start its ES module loader.
require('../dist/cli.cjs');
