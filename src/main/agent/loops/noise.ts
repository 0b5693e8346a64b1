/** The parts of an output that differ from run to run although nothing has changed. */

const NUMBER = String.raw`\d+(?:[.,]\d+)?`
const TIME_UNIT = '(?:[nµum]?s|secs?|seconds?|milliseconds?|m|mins?|minutes?|h|hours?)'
const DURATION = String.raw`(?:${NUMBER} ?${TIME_UNIT} ?)*${NUMBER} ?${TIME_UNIT}\b`
const SPAN_OF_TIME = String.raw`(?:\d+(?::\d\d)+|${DURATION})`
const LABELLED = String.raw`["']?[\s:=#(\[]{1,4}["']?`

/** A countdown is progress, though it looks like any other duration. */
const COUNTDOWN = String.raw`\b(?:eta|remaining|left)${LABELLED}${SPAN_OF_TIME}|\b${SPAN_OF_TIME} (?:remaining|left|to go)\b`

const STARTS_WITH_DIGIT = [
  String.raw`\d{4}[-/]\d\d[-/]\d\d(?:[T _]\d\d[:_-]\d\d[\d:_.,-]*Z?)?`,
  String.raw`\d\d?:\d\d:\d\d(?:[.,]\d+)?`,
  String.raw`1[5-9]\d{8}(?:\d{3}|\.\d+)?\b`,
  String.raw`0x[\da-f]{6,}`,
  String.raw`\d{1,3}(?:\.\d{1,3}){3}:\d+`,
  String.raw`${NUMBER} ?(?:[kmg]i?b|it|ops|req)/s`,
  String.raw`\d+(?:st|nd|rd|th) (?:attempt|try|retry|time)`,
  DURATION,
]

const STARTS_WITH_LABEL = [
  String.raw`(?:p?pid|tid|process|thread|goroutine|node|port|localhost|seed|uptime|elapsed|took|timestamp|(?:duration|latency|elapsed|time)_?(?:ms|s|secs)?)${LABELLED}${NUMBER}(?: ?${TIME_UNIT}\b)?`,
  String.raw`(?:attempts?|try|retry|retries|retrying|restarts?)(?:[_ ]?count)?${LABELLED}\d+`,
  String.raw`(?:(?:request|req|trace|span|correlation|session|ray|run|incident|error)[-_ ]?id|nonce|etag)${LABELLED}[\w-]+`,
  String.raw`req[_-][a-z\d]{6,}`,
]

/** The random name directly under a temporary folder, and a numbered run folder inside that. */
const TEMP_PATH = String.raw`[/\\](?:te?mp|var/folders/[\w+-]+/[\w+-]+/T)[/\\][\w.-]+(?:/pytest-\d+)?`

const NOISE = new RegExp(
  String.raw`(${COUNTDOWN})|\b(?:(?=\d)(?:${STARTS_WITH_DIGIT.join('|')})|${STARTS_WITH_LABEL.join('|')})|${TEMP_PATH}`,
  'gi',
)
// oxlint-disable-next-line no-control-regex
const DECORATION = /\u001b\[[\d;?]*[A-Za-z]|[\u2800-\u28ff]/g

export function withoutNoise(text: string): string {
  return text.replace(DECORATION, '').replace(NOISE, (_, countdown?: string) => countdown ?? '~')
}
