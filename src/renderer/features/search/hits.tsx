import { Bot, Heading, Terminal, User } from 'lucide-react'
import { Fragment, type KeyboardEvent } from 'react'
import type { SearchHit, Snippet } from '../../../shared/model/search.ts'
import { openSession } from '../../stores/navigation.ts'
import { useWorkspaceName } from '../../stores/sessions.ts'
import { formatTime } from '../../ui/format.ts'
import styles from './search.module.css'

const KINDS = {
  title: { Icon: Heading, label: 'Title' },
  user: { Icon: User, label: 'You' },
  assistant: { Icon: Bot, label: 'Agent' },
  tool_result: { Icon: Terminal, label: 'Tool output' },
}

interface Props {
  hits: SearchHit[]
  onKeyDown: (event: KeyboardEvent<HTMLElement>) => void
}

export function Hits({ hits, onKeyDown }: Props) {
  const sessions = Map.groupBy(hits, (hit) => hit.sessionId)
  return [...sessions].map(([id, own]) => <SessionHits key={id} hits={own} onKeyDown={onKeyDown} />)
}

function SessionHits({ hits, onKeyDown }: Props) {
  const workspace = useWorkspaceName(hits[0])
  return (
    <section className={styles.session}>
      <div className={styles.heading}>
        <h2>{hits[0]?.title || 'Untitled'}</h2>
        <span>{workspace}</span>
      </div>
      <ul>
        {hits.map(({ sessionId, kind, position, at, snippet }) => {
          const { Icon, label } = KINDS[kind]
          return (
            <li key={position}>
              <button
                type="button"
                onClick={() => openSession(sessionId, position ?? undefined, wordsOf(snippet))}
                onKeyDown={onKeyDown}
              >
                <Icon aria-hidden />
                <span className="visually-hidden">{label}:</span>
                <Marked {...snippet} />
                <time>{formatTime(at)}</time>
              </button>
            </li>
          )
        })}
      </ul>
    </section>
  )
}

/** As they stand in the text, which may differ from the query in case and accents. */
const wordsOf = ({ text, matches }: Snippet) => matches.map((match) => text.slice(...match))

function Marked({ text, matches }: Snippet) {
  return (
    <span className={styles.snippet} dir="auto">
      {matches.map(([start, end], at) => (
        <Fragment key={start}>
          {text.slice(matches[at - 1]?.[1] ?? 0, start)}
          <mark>{text.slice(start, end)}</mark>
        </Fragment>
      ))}
      {text.slice(matches.at(-1)?.[1] ?? 0)}
    </span>
  )
}
