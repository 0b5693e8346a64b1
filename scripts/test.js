// Builds, and runs the tests that this machine can. Says which it skipped, and why.
import { spawnSync } from 'node:child_process'
import { resolve } from 'node:path'
import { findElectron } from '../bin/electron.js'
import { INSTALL_NODE, nodeIsTooOld } from '../bin/node-version.js'

// The tests start hundreds of Node processes, which share their compiled code.
const env = { ...process.env, NODE_COMPILE_CACHE: resolve('node_modules/.cache/compiled') }

/** Those that start the most processes. `.ci/run` has the time for them. */
const SLOW = [
  'crash/link-cuts',
  'crash/server-kills',
  'crash/worktree-kills',
  'integration/acp',
  'integration/acp-process',
  'integration/attach',
  'integration/check-standing',
  'integration/children',
  'integration/children-cli',
  'integration/cli-changes',
  'integration/commit',
  'integration/compaction',
  'integration/disk',
  'integration/hooks',
  'integration/host-cli',
  'integration/hosts',
  'integration/import-cli',
  'integration/import-samples',
  'integration/jobs',
  'integration/jobs-cli',
  'integration/ledger',
  'integration/locate',
  'integration/loops',
  'integration/merge',
  'integration/mismatches',
  'integration/openai-sessions',
  'integration/outbox',
  'integration/own-set-up',
  'integration/program-cli',
  'integration/program-process',
  'integration/programs',
  'integration/protocol',
  'integration/provider-set-up',
  'integration/released-home',
  'integration/rewind',
  'integration/router',
  'integration/rules-cli',
  'integration/sandbox/checks',
  'integration/sandbox/confinement',
  'integration/sandbox/four-jobs',
  'integration/sandbox/hooks',
  'integration/sandbox/leaks',
  'integration/sandbox/modes',
  'integration/scripts',
  'integration/server/life',
  'integration/server/work',
  'integration/setup-files',
  'integration/storage-faults',
  'integration/storage-faults-cli',
  'integration/stream-faults',
  'integration/surroundings',
  'integration/tools/mcp',
  'integration/tools/mcp-oauth',
  'integration/tools/mcp-servers',
  'integration/tools/mcp-waiting',
  'integration/until',
  'integration/waits',
  'integration/waits-cli',
  'integration/worktree-life',
  'integration/worktree-sessions',
  'ledger/ledger',
]

function run(command) {
  const { status } = spawnSync(command, { stdio: 'inherit', shell: true, env })
  if (status !== 0) process.exit(status ?? 1)
}

const { DISPLAY, WAYLAND_DISPLAY, TEST_REQUIRE_ALL } = process.env
const needsDisplay = process.platform === 'linux' && !DISPLAY && !WAYLAND_DISPLAY

function obstacleToWindows() {
  if (needsDisplay && spawnSync('Xvfb', ['-help']).error) {
    return 'there is no display, and Xvfb is not installed'
  }
  const { obstacle } = findElectron()
  return obstacle ? `${obstacle}; ELECTRON_OVERRIDE_DIST_PATH can name a copy` : null
}

if (nodeIsTooOld) {
  console.error(INSTALL_NODE)
  process.exit(1)
}

run('electron-vite build --logLevel warn')
run(
  `vitest run ${TEST_REQUIRE_ALL ? '' : SLOW.map((file) => `--exclude tests/${file}.test.ts`).join(' ')}`,
)

const obstacle = obstacleToWindows()
if (obstacle) {
  console.error(`Skipped the window tests, because ${obstacle}.`)
  process.exit(TEST_REQUIRE_ALL ? 1 : 0)
}
if (TEST_REQUIRE_ALL) {
  run('playwright test')
} else {
  run('playwright test --grep-invert @slow')
  console.log(
    `Left out ${SLOW.length} slow files and the window tests marked @slow: see CONTRIBUTING.md.`,
  )
}
