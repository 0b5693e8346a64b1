import { spawn, spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { connectOver } from '../../src/main/wire/connect.ts'
import { PROTOCOL_VERSION } from '../../src/shared/protocol/client.ts'
import { isRunning } from '../support/processes.ts'
import { seededRandom } from '../support/random.ts'
import { WORD } from './audit.ts'
import { BIN } from './command-process.ts'
import { PROMPT } from './scenarios.ts'
import { runTrial } from './trial.ts'

const trials = Number(process.env.TEST_SERVER_TRIALS ?? 2)
const KILLS_A_TRIAL = 5

const work = ({ think, say, bash, append }) => [think(), say(), bash(), append('notes.txt')]

const scenario = {
  settings: { resumeOnStart: true, loopDetection: false },
  files: { 'notes.txt': 'END\n' },
  stages: [...Array.from({ length: 8 }, () => work), ({ say }) => [say()]],
}

/** One server's life, as a client sees it. That sends the prompt, and never asks for a resume. */
async function runServer({ folder, env, events }, { atMessage } = {}) {
  const relay = spawn(process.execPath, [BIN, 'relay'], { env })
  const client = connectOver({ input: relay.stdout, output: relay.stdin })
  try {
    await client.initialize({ version: PROTOCOL_VERSION })
    const pid = Number.parseInt(readFileSync(join(env.REPRISE_HOME, 'server.pid'), 'utf8'))
    const [known] = await client.listSessions()
    const { id } = known ?? (await client.createSession({ folder, options: { approve: 'all' } }))
    await client.send({
      sessionId: id,
      message: { id: 'm', content: [{ type: 'text', text: PROMPT }] },
    })

    const outcome = Promise.withResolvers()
    let heard = 0
    client.on('feed', ({ message }) => {
      const text = JSON.stringify(message)
      for (const word of text.match(WORD) ?? []) events.push({ type: 'window_word', word })
      if (text.includes('"status":"idle"')) outcome.resolve('completed')
      else if (++heard === atMessage) {
        process.kill(pid, 'SIGKILL')
        outcome.resolve(client.ended.then(() => 'killed'))
      }
    })
    // The snapshot comes ahead of this call's answer, and so may the kill.
    await client.subscribe({ sessionId: id, subscriptionId: id }).catch((error) => {
      if (error.code !== 'link_lost' || !(heard >= atMessage)) throw error
    })
    if ((await outcome.promise) === 'killed') await expect.poll(() => isRunning(pid)).toBe(false)
    return { outcome: await outcome.promise, steps: 0, ms: 0 }
  } finally {
    client.close()
    spawnSync(process.execPath, [BIN, 'serve', '--stop'], { env })
  }
}

test.each(Array.from({ length: trials }, (_, seed) => seed))(
  'a server that is killed again and again resumes, loses no word and repeats no effect (%i)',
  { timeout: 180_000 },
  async (seed) => {
    const random = seededRandom(seed * 7919 + 1)
    const kill = () => ({ atMessage: 1 + Math.floor(random() * 14) })
    const result = await runTrial(scenario, Array.from({ length: KILLS_A_TRIAL }, kill), runServer)
    expect(result).toMatchObject({ findings: [], kills: KILLS_A_TRIAL })
    expect(Math.min(result.words, result.effects)).toBeGreaterThan(0)
  },
)
