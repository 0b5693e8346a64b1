// Runs after `npm ci`, and before a pack or an install from git: finds a Node that is new enough,
// and builds.
import { spawnSync } from 'node:child_process'
import { rmSync, symlinkSync } from 'node:fs'
import { condaNode, linkedNode } from '../bin/newer-node.js'
import { INSTALL_NODE, nodeIsTooOld } from '../bin/node-version.js'

let node = process.execPath
if (nodeIsTooOld) {
  const newer = process.platform === 'win32' ? null : condaNode()
  if (newer) {
    // npm puts this folder first on the PATH of every script.
    rmSync(linkedNode, { force: true })
    symlinkSync(newer, linkedNode)
    node = newer
  } else {
    console.error(INSTALL_NODE)
  }
}

const build = ['node_modules/electron-vite/bin/electron-vite.js', 'build', '--logLevel', 'warn']
// Standard output stays clean, since `npm pack` prints the tarball's name there.
process.exitCode = spawnSync(node, build, { stdio: ['ignore', 2, 2] }).status ?? 1
