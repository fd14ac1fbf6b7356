import { defineConfig } from 'vitest/config';

// The limits only catch a hang: tests wait for conditions, and a loaded machine may be slow to meet them.
const project = (name: string, include: string, exclude: string[], limit: number) => ({
  test: { name, include: [include], exclude, testTimeout: limit, hookTimeout: limit },
});

// Other people's logs cannot ship with the project, so the tests that read them run only where a copy is at hand.
const publicLogs = Boolean(process.env.LOBBYRING_PUBLIC_LOGS);

export default defineConfig({
  test: {
    maxWorkers: 4,
    projects: [
      project('unit', 'test/**/*.test.ts', ['test/system/**', 'test/slow/**', 'test/cluster/**'], 120_000),
      project('system', 'test/system/**/*.test.ts', publicLogs ? [] : ['**/public-logs*'], 600_000),
      project('slow', 'test/slow/**/*.test.ts', [], 1_800_000),
      project('cluster', 'test/cluster/**/*.test.ts', [], 1_800_000),
    ],
  },
});
