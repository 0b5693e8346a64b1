import { defineConfig } from 'vitest/config'

// Apart from the other tests, which are kept away from the environment's endpoint and key.
export default defineConfig({
  test: { include: ['tests/live/*.test.ts'], testTimeout: 10 * 60_000 },
})
