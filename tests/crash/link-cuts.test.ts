// Cuts a real ssh link, and kills the sending side, at seeded moments around sends.
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import Database from 'better-sqlite3'
import sharp from 'sharp'
import { expect, onTestFinished, test } from 'vitest'
import { databasePath } from '../../src/main/engine/store/paths.ts'
import { textOf } from '../../src/shared/model/blocks.ts'
import { applyUpdate } from '../../src/shared/model/transcript.ts'
import { seededRandom } from '../support/random.ts'
import { whyNoSshd } from '../support/sshd.ts'
import { twoMachines } from '../support/two-machines.ts'
import { gate, text } from '../support/vitest-stand-in.ts'

// A sample. `.ci/run` asks for more, which come in rounds with a seed and a host each.
const ALL_CUTS = Number(process.env.TEST_CUTS ?? 8)
const CUTS_A_ROUND = 50
const ROUNDS = Array.from({ length: Math.ceil(ALL_CUTS / CUTS_A_ROUND) }, (_, index) => ({
  seed: index + 1,
  cuts: Math.min(CUTS_A_ROUND, ALL_CUTS - index * CUTS_A_ROUND),
}))

/** `withdrawn` goes to a busy session, and is taken out of its queue while the link is down. */
const KINDS = ['text', 'image', 'compact', 'buffer', 'withdrawn', 'skill', 'text']
const KILL_EVERY = 12
const REPLY_WORDS = 12
const FILES = { '.agents/skills/ship/SKILL.md': '---\nname: ship\ndescription: Ships\n---\nGo.' }

/** Each message has a mark, such as `m7;`, and the words of its reply are `r7.0;`, `r7.1;` and so on. */
const marksIn = (words) => words.match(/\bm\d+;/g) ?? []
const replyTo = (mark) =>
  Array.from({ length: REPLY_WORDS }, (_, index) => `r${mark.slice(1, -1)}.${index};`)

/** Holds what a window would show, and notes each word that leaves it, or is in it twice. */
function createFollower() {
  const longest = new Map()
  const faults = new Set()
  let transcript = null

  function receive({ message }) {
    transcript =
      message.type === 'snapshot' ? message.transcript : applyUpdate(transcript, message.update)
    if (!transcript) return void faults.add('an update did not follow on')
    const replies = transcript.entries.filter(({ kind }) => kind === 'assistant')
    const open = transcript.live.reply?.blocks.map(({ block }) => block) ?? []
    const shown = textOf([...replies.flatMap(({ blocks }) => blocks), ...open], ' ')
    const byMark = Map.groupBy(
      shown.match(/r\d+\.\d+;/g) ?? [],
      (word) => `m${parseInt(word.slice(1))};`,
    )
    for (const [mark, words] of byMark) {
      if (words.some((word, index) => word !== replyTo(mark)[index])) faults.add(words.join(' '))
      if (words.length < (longest.get(mark) ?? 0)) faults.add(`the reply to ${mark} got shorter`)
      longest.set(mark, words.length)
    }
  }

  return {
    faults,
    wordsShown: () => [...longest.values()].reduce((sum, count) => sum + count, 0),
    hasReplyTo: (mark) => longest.get(mark) === REPLY_WORDS,
    follow(client, session) {
      client.on('feed', receive)
      return client.subscribe({ ...session, subscriptionId: 'follower' })
    },
  }
}

/** Resolves, having called `strike`, before the link's next piece of data but `pieces`, or when it falls quiet. */
function strikeAfter(host, pieces, strike) {
  const { promise, resolve } = Promise.withResolvers()
  const now = () => (stopWatching(), clearTimeout(timer), resolve(strike()))
  const stopWatching = host.watch(() => pieces-- === 0 && now())
  const timer = setTimeout(now, 1000)
  return promise
}

function countFaults(sent, arrived) {
  const once = [...new Set(arrived)]
  const expected = sent.filter((mark) => once.includes(mark))
  return {
    lost: sent.length - expected.length,
    doubled: arrived.length - once.length,
    outOfOrder: once.filter((mark, index) => mark !== expected[index]).length,
  }
}

test.skipIf(whyNoSshd()).for(ROUNDS)(
  'seed $seed: $cuts cuts of the link lose, double and reorder no message and no word of a reply',
  { timeout: 5 * 60_000 },
  async ({ seed, cuts }) => {
    const random = seededRandom(seed * 0x9e3779b9)
    const held = gate()
    const compactions = []
    const script = {
      turn({ lastText }) {
        const [mark] = marksIn(lastText)
        if (mark) return text(replyTo(mark).join(' '), { delayMs: 3 })
        return lastText.includes('Stay busy') ? held : 'Done.'
      },
      summary: ({ lastText }) => void compactions.push(...marksIn(lastText)),
    }
    const pair = await twoMachines(script, { files: FILES, server: { record: false } })
    const { host, far } = pair
    const open = () => pair.newSession({ loopDetection: false })
    const sessions = { talk: await open(), compact: await open(), withdrawn: await open() }
    const hostStore = new Database(databasePath(host.home), { readonly: true })
    onTestFinished(() => void hostStore.close())
    const rows = (query, ...values) =>
      hostStore
        .prepare(query)
        .pluck()
        .all(...values)

    const sayOnHost = (session, words) =>
      far.send({
        ...session,
        message: { id: randomUUID(), content: [{ type: 'text', text: words }] },
      })
    await sayOnHost(sessions.withdrawn, 'Stay busy')
    await held.reached
    const follower = createFollower()
    await follower.follow(pair.near, sessions.talk)

    const sent = { talk: [], compact: [], withdrawn: [] }
    const withdrawn = []
    let count = 0

    /** Puts a message together, and gives what Enter does. */
    async function compose(kind) {
      const { near } = pair
      const place = kind in sessions ? kind : 'talk'
      const session = sessions[place]
      const mark = `m${count++};`
      sent[place].push(mark)
      if (kind === 'compact') {
        await sayOnHost(session, 'Something to summarise')
        await far.waitForRun(session)
      } else if (kind === 'image') {
        const create = { width: 8, height: 8 + count, channels: 3, background: 'red' }
        const content = (await sharp({ create }).png().toBuffer()).toString('base64')
        await near.attach({ ...session, name: 'red.png', content })
      } else if (kind === 'buffer') {
        await near.bufferText({ ...session, partId: randomUUID(), text: 'A first part' })
      }
      const words = { compact: `/compact ${mark}`, skill: `/ship ${mark}` }[kind] ?? mark
      await near.setDraftText({ ...session, text: words })
      const messageId = randomUUID()
      const enter = (id = messageId) =>
        pair.near.sendDraft({ ...session, messageId: id, text: words })
      return { session, messageId, enter }
    }

    async function emptyQueue() {
      for (const body of rows(
        'SELECT body FROM queue WHERE session_id = ?',
        sessions.withdrawn.sessionId,
      )) {
        const { id, content } = JSON.parse(body)
        withdrawn.push(...marksIn(textOf(content)))
        await far.removeQueued({ ...sessions.withdrawn, messageId: id })
      }
    }

    const tally = { kills: 0, stillInBox: 0, waiting: 0, inFlight: 0, receiptLost: 0, delivered: 0 }
    for (let cut = 1; cut <= cuts; cut++) {
      const kind = KINDS[cut % KINDS.length]
      const kills = cut % KILL_EVERY === 5
      const { session, messageId, enter } = await compose(kind)
      const strike = () => (host.refuse(), kills && pair.near.kill())
      // An image adds a question and an upload, each with its answer.
      const pieces = Math.floor(random() ** 2 * (kind === 'image' ? 9 : 6))
      const early = kills && random() < 0.5
      const struck = early ? sleep(random() * 4).then(strike) : strikeAfter(host, pieces, strike)
      const entering = enter()
      await Promise.all([struck, kills || entering])

      if (kills) {
        tally.kills++
        await pair.launch()
        // The subscription waits for the link.
        void follower.follow(pair.near, sessions.talk)
      }
      await pair.disconnect()
      const [parcel] = await pair.near.listParcels(session)
      const { text: inBox } = await pair.near.getDraft({ ...session, knownRevision: null })
      const hasArrived = rows('SELECT 1 FROM receipts WHERE id = ?', messageId).length > 0
      if (inBox) await enter(randomUUID())
      if (parcel?.state.status === 'underway') tally.inFlight++
      else tally[inBox ? 'stillInBox' : parcel ? 'waiting' : 'delivered']++
      if (parcel && hasArrived) tally.receiptLost++
      if (random() < 0.3) await (await compose('text')).enter()
      await emptyQueue()
      await far.waitForRun(sessions.compact)

      await pair.connect()
      const unsettled = async () =>
        (await pair.near.listParcels()).filter(({ state }) => state.status !== 'refused')
      await expect.poll(unsettled, { interval: 5 }).toEqual([])
      await emptyQueue()
      await far.waitForRun(sessions.compact)
      // Most cuts fall on a quiet link, where each piece of data is the message's. The others fall into a reply.
      if (random() < 0.7) await expect.poll(() => follower.hasReplyTo(sent.talk.at(-1))).toBe(true)
    }
    const refusals = (await pair.near.listParcels()).map(({ state }) => state)
    await expect.poll(() => follower.hasReplyTo(sent.talk.at(-1))).toBe(true)

    const prompts = rows(
      "SELECT body FROM entries WHERE session_id = ? AND body ->> 'origin' = 'person' ORDER BY position",
      sessions.talk.sessionId,
    ).flatMap((body) => marksIn(textOf(JSON.parse(body).content)))
    const found = {
      talk: countFaults(sent.talk, prompts),
      compact: countFaults(sent.compact, compactions),
      withdrawn: countFaults(sent.withdrawn, withdrawn),
    }
    console.log(
      JSON.stringify({ seed, cuts, ...tally, messages: count, words: follower.wordsShown() }),
    )
    const none = { lost: 0, doubled: 0, outOfOrder: 0 }
    expect(found).toEqual({ talk: none, compact: none, withdrawn: none })
    expect([...follower.faults, ...refusals, ...pair.alerts]).toEqual([])
    expect(follower.wordsShown()).toBe(sent.talk.length * REPLY_WORDS)
    expect(tally.inFlight).toBeGreaterThanOrEqual(Math.floor(cuts / 10))
  },
)
