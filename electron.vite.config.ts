import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'

export default defineConfig({
  main: {
    build: {
      rolldownOptions: {
        input: {
          index: 'src/main/index.ts',
          'program-worker': 'src/main/prompts/programs/program-worker.ts',
          'watchdog-worker': 'src/main/prompts/programs/watchdog-worker.ts',
          'store-worker': 'src/main/store/store-worker.ts',
        },
        // One flat folder, so that a module finds a worker's entry beside itself.
        output: { entryFileNames: '[name].js', chunkFileNames: '[name]-[hash].js' },
      },
    },
  },
  preload: {
    // A sandboxed preload cannot be an ES module.
    build: { rolldownOptions: { output: { format: 'cjs' } } },
  },
  renderer: { plugins: [react()] },
})
