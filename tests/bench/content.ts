/** Lifelike text that never repeats, since the loop detector reads all of it. */

const WORDS =
  'the parser header request stream buffer returns when each line value test now that with error file reads which because before after module flush keeps last input empty token state'.split(
    ' ',
  )

/** Markdown with headings, lists and code, as `count` deltas of about a word each. */
export function markdownDeltas(count, seed = 1) {
  let state = seed
  const random = (below) => (state = (state * 48_271) % 2_147_483_647) % below
  const words = (length) => Array.from({ length }, () => WORDS[random(WORDS.length)]).join(' ')
  const name = () => `${words(1)}${random(1000)}`
  const deltas = []
  while (deltas.length < count) {
    const section = `## ${words(4)}\n\n${words(14)} \`${name()}\` ${words(9)}. **${words(2)}** ${words(12)}.\n\n- ${words(7)}\n- ${words(9)}\n\n\`\`\`ts\nconst ${name()} = ${name()}(${name()}, ${random(99)})\n\`\`\`\n\n`
    deltas.push(...section.match(/\s*\S+/g), '\n\n')
  }
  return deltas.slice(0, count)
}

export const markdown = (words, seed) => markdownDeltas(words, seed).join('').trim()
