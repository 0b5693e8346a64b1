#!/usr/bin/env node
import module from 'node:module'
import { nodeIsTooOld } from './node-version.js'

// The version comes first: on an older Node, loading SQLite ends in a segmentation fault.
if (nodeIsTooOld) {
  const { runOnNewerNode } = await import('./newer-node.js')
  await runOnNewerNode(new URL(import.meta.url), process.argv.slice(2))
} else {
  if (process.env.REPRISE_LAUNCHED) followLauncher()
  module.enableCompileCache?.()
  await import('../out/main/cli.js')
}

/** Started from an older Node: end with that process, and keep its variables from the tools. */
function followLauncher() {
  delete process.env.REPRISE_LAUNCHED
  delete process.env.ELECTRON_RUN_AS_NODE
  process.once('disconnect', () => process.kill(process.pid, 'SIGKILL'))
  process.channel?.unref()
}
