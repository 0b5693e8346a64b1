import * as fc from 'fast-check'
import { createElement } from 'react'
import { renderToStaticMarkup } from 'react-dom/server'
import { describe, expect, test, vi } from 'vitest'
import { parseMarkdown } from '../../../src/renderer/ui/markdown-blocks.ts'
import { Markdown } from '../../../src/renderer/ui/markdown.tsx'
import { TooltipProvider } from '../../../src/renderer/ui/tooltip.tsx'

// The page's bridge to the main process, which rendering never calls.
vi.hoisted(() => vi.stubGlobal('window', { reprise: { onPush() {} } }))

const html = (text) =>
  renderToStaticMarkup(createElement(TooltipProvider, null, createElement(Markdown, { text })))

const tokensOf = (parsed) =>
  parsed.blocks.map((block) => block.token).filter((token) => token.type !== 'space')

// prettier-ignore
const PIECES = [
  '\n', '\n\n', '\r\n', '  ', '    ', '\t', 'some words', '**bold**', '`code`', '# ', '- ', '1. ', '> ',
  '```ts\n', '```\n', '| a | b |\n', '|---|---|\n', '---', '===', '[x]: http://a.test', '[x]', '<div>',
]

describe('streaming', () => {
  test('a text parsed as it grows equals the same text parsed at once', () => {
    const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 40, size: 'max' })
    fc.assert(
      fc.property(texts, fc.integer({ min: 1, max: 9 }), (pieces, step) => {
        const text = pieces.join('')
        let parsed
        for (let end = 0; end < text.length; end += step) {
          parsed = parseMarkdown(text.slice(0, end), parsed)
        }
        expect(tokensOf(parseMarkdown(text, parsed))).toEqual(tokensOf(parseMarkdown(text)))
      }),
      { seed: 26, numRuns: 1000 },
    )
  })

  test('only the tail is parsed again', () => {
    const text = 'A paragraph.\n\n- one\n- two\n\n```js\nlet a\n```\n\n> quoted\n\n'.repeat(25)
    const before = parseMarkdown(text)
    const earlier = new Set(tokensOf(before))
    const fresh = tokensOf(parseMarkdown(`${text}More`, before)).filter((t) => !earlier.has(t))
    expect(fresh.map((token) => token.type)).toEqual(['code', 'blockquote', 'paragraph'])
  })
})

describe('untrusted text', () => {
  test('HTML is shown as text', () => {
    const page = html('<script>alert(1)</script>\n\nA <img src=x onerror=y> and Array<string>')
    expect(page).not.toMatch(/<script|<img/)
    expect(page).toContain('&lt;script&gt;alert(1)')
    expect(page).toContain('Array&lt;string&gt;')
  })

  test('an image is a link, and only web and mail addresses are links', () => {
    const page = html('![chart](https://a.test/c.png) [x](javascript:alert(1)) [y](file:///etc)')
    expect(page).not.toContain('<img')
    expect(page.match(/href="[^"]*"/g)).toEqual(['href="https://a.test/c.png"'])
  })

  test.each([
    ['quotes', `${'> '.repeat(10_000)}core`],
    ['lists', `${'- '.repeat(10_000)}core`],
    ['quotes in lists', `${'> 1. '.repeat(10_000)}core`],
    ['emphasis', `${'*'.repeat(10_000)}core${'*'.repeat(10_000)}`],
    ['emphasis within the paragraph limit', `${'*a '.repeat(1500)}core${' a*'.repeat(1500)}`],
    ['links', `${'['.repeat(10_000)}core${'](x)'.repeat(10_000)}`],
    ['two megabytes', `${'A line of prose.\n\n'.repeat(120_000)}core`],
  ])('%s nested or repeated without end still show their words', (_name, text) => {
    expect(html(text)).toContain('core')
  })
})

test('lists, tasks, tables and entities are formatted', () => {
  const page = html('3. a &amp; b\n4. `&amp;`\n\n- [x] done\n\n| h |\n|--:|\n| c |')
  expect(page).toContain('<ol start="3"><li><span>a &amp; b</span>')
  expect(page).toContain('&amp;amp;</code>')
  expect(page).toMatch(/<svg[^>]*aria-label="Done"/)
  expect(page).toContain('<td style="text-align:right">')
})
