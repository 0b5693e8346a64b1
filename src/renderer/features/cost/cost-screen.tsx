import { ChartColumn } from 'lucide-react'
import { useState } from 'react'
import {
  allTokens,
  type Spending,
  type SpendingRow,
  totalOf,
} from '../../../shared/model/spending.ts'
import { workspaceKey, workspaceLabel } from '../../../shared/model/workspaces.ts'
import { plural } from '../../../shared/text.ts'
import { openSession } from '../../stores/navigation.ts'
import { useSessionList } from '../../stores/sessions.ts'
import { Select } from '../../ui/fields.tsx'
import { formatTokens } from '../../ui/format.ts'
import { Page, Section } from '../../ui/page.tsx'
import { Callout, EmptyState, Spinner } from '../../ui/status.tsx'
import { Unreached } from '../hosts/link-line.tsx'
import { Breakdown } from './breakdown.tsx'
import { Chart, colourOf, type Series } from './chart.tsx'
import { FigureList, formatCacheRate, formatSpent, type Measure, MEASURES } from './figures.tsx'
import { periodsOf, type Range, RANGES } from './periods.ts'
import { useSpending } from './use-spending.ts'
import styles from './cost.module.css'

const SPLITS = [
  { value: 'model', label: 'By model' },
  { value: 'workspace', label: 'By workspace' },
] as const

const SHOWN = [
  { value: 'cost', label: 'Cost' },
  { value: 'tokens', label: 'Tokens' },
] as const

type Split = (typeof SPLITS)[number]['value']

export default function CostScreen() {
  const [range, setRange] = useState<Range>('30')
  const [split, setSplit] = useState<Split>('model')
  const [chosen, setChosen] = useState<keyof typeof MEASURES>()
  const workspaces = useSessionList((list) => list.workspaces)
  const periods = periodsOf(range)
  const { data, awaited, errors } = useSpending(periods[0]?.firstDay ?? '')

  const total = totalOf(data?.rows ?? [])
  const shown = chosen ?? (total.requests > 0 && total.costUsd === 0 ? 'tokens' : 'cost')
  const names = new Map(workspaces.map((each) => [workspaceKey(each), workspaceLabel(each)]))
  const nameOf = (key: string) => names.get(key) ?? key
  const series = seriesOf(data?.rows ?? [], split, MEASURES[shown], nameOf)

  return (
    <Page>
      <div className={styles.controls}>
        <Select aria-label="Period" options={RANGES} value={range} onChange={setRange} />
        <Select aria-label="Split" options={SPLITS} value={split} onChange={setSplit} />
        <Select aria-label="Measure" options={SHOWN} value={shown} onChange={setChosen} />
        {data && awaited.length > 0 && <output>Still asking {awaited.join(', ')}…</output>}
      </div>
      <Unreached>These figures leave it out.</Unreached>
      {errors.map((error) => (
        <Callout key={error} tone="danger">
          {error}
        </Callout>
      ))}
      {!data && errors.length === 0 && <Spinner />}
      {data && total.requests === 0 && (
        <EmptyState icon={ChartColumn} title="Nothing used in this period">
          Tokens and cost appear here once an agent has replied.
        </EmptyState>
      )}
      {data && total.requests > 0 && (
        <>
          <Totals total={total} />
          <Chart periods={periods} series={series} measure={MEASURES[shown]} />
          <Breakdown
            heading={split === 'model' ? 'Model' : 'Workspace'}
            lines={series.map((each, rank) => ({ ...each, colour: colourOf(rank) }))}
          />
          {total.unpriced > 0 && (
            <Callout>
              The cost leaves out {plural(total.unpriced, 'request')} to models without a price. Add
              theirs under <code>prices</code> in settings.json to count future ones.
            </Callout>
          )}
          {data.sessions.length > 0 && (
            <Section title="Costliest sessions">
              <Breakdown
                heading="Session"
                lines={data.sessions.map(({ sessionId, title, ...spent }) => ({
                  key: sessionId,
                  name: title || 'Untitled',
                  total: spent,
                  open: () => openSession(sessionId),
                }))}
              />
            </Section>
          )}
        </>
      )}
    </Page>
  )
}

/** The largest first. */
function seriesOf(
  all: SpendingRow[],
  split: Split,
  measure: Measure,
  nameOf: (key: string) => string,
) {
  return [...Map.groupBy(all, (row) => row[split])]
    .map(([key, rows]): Series => ({ key, name: nameOf(key), rows, total: totalOf(rows) }))
    .sort((a, b) => measure.of(b.total) - measure.of(a.total))
}

function Totals({ total }: { total: Spending }) {
  const figures = [
    ['Cost', formatSpent(total)],
    ['Tokens', formatTokens(allTokens(total.usage))],
    ['Cache hit rate', formatCacheRate(total.usage)],
    ['Requests', total.requests.toLocaleString()],
  ]
  return <FigureList className={styles.totals} figures={figures} />
}
