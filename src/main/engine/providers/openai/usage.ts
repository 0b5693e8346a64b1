import { type Fields, recordOf } from '../../../../shared/json.ts'
import type { ReplyDelta } from '../../../../shared/model/deltas.ts'
import { countsIn } from '../wire/fields.ts'

const TICKS_PER_USD = 1e10

const amount = (value: unknown) => (typeof value === 'number' && value >= 0 ? value : undefined)

/** The usage of either API, whose input includes the cached tokens. */
export function usageDelta(reported: Fields): ReplyDelta {
  const prompt = amount(reported.prompt_tokens ?? reported.input_tokens)
  const written = amount(reported.completion_tokens ?? reported.output_tokens)
  const ofInput = recordOf(reported.prompt_tokens_details ?? reported.input_tokens_details)
  const ofOutput = recordOf(reported.completion_tokens_details ?? reported.output_tokens_details)
  const cached = ofInput.cached_tokens ?? reported.prompt_cache_hit_tokens ?? reported.cached_tokens
  const cacheRead = amount(cached) ?? 0
  const cacheWrite = amount(ofInput.cache_write_tokens ?? reported.cache_creation_input_tokens) ?? 0
  // xAI and Gemini count reasoning in the total, and not in the output.
  const total = amount(reported.total_tokens) ?? 0
  const unseen = prompt === undefined ? 0 : Math.max(0, total - prompt - (written ?? 0))
  const usage = countsIn({
    ...(prompt !== undefined && {
      input: Math.max(0, prompt - cacheRead - cacheWrite),
      cacheRead,
      cacheWrite,
    }),
    output: written === undefined ? undefined : written + unseen,
    reasoning:
      amount(ofOutput.reasoning_tokens ?? reported.reasoning_tokens) || unseen || undefined,
  })
  const costUsd = costIn(reported)
  return { type: 'usage', usage, ...(costUsd !== undefined && { costUsd }) }
}

function costIn({ cost, cost_in_usd_ticks: ticks, is_byok: isOwnKey, cost_details }: Fields) {
  // With the person's own key at the model's maker, OpenRouter's cost is only its fee.
  const upstream = isOwnKey === true ? amount(recordOf(cost_details).upstream_inference_cost) : 0
  const [charged, counted] = [amount(cost), amount(ticks)]
  if (charged !== undefined) return charged + (upstream ?? 0)
  return counted === undefined ? undefined : counted / TICKS_PER_USD
}
