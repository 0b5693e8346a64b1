/** What was said to the model: by the person, a program, or Reprise itself. */

import { BookOpen, FileText, Zap } from 'lucide-react'
import { storedUrl } from '../../../../shared/addresses.ts'
import { isText, textOf, type UserBlock } from '../../../../shared/model/blocks.ts'
import { commandStateOf } from '../../../../shared/model/commands.ts'
import type { UserMessage } from '../../../../shared/model/entries.ts'
import type { Part } from '../../../../shared/model/parts.ts'
import { LongText } from '../../../ui/long-text.tsx'
import { useHost } from '../../../ui/machine.ts'
import { Badge } from '../../../ui/status.tsx'
import { Fold, type Folding, Line, Scroller } from './line.tsx'
import { Thumbnail } from './thumbnail.tsx'
import styles from './message-view.module.css'

/** A longer text scrolls within its bubble. */
const LONG = 2000

export function MessageView({ message, ...folding }: { message: UserMessage } & Folding) {
  const { origin, content, parts, source } = message
  if (origin === 'nudge' || origin === 'context') {
    const text = textOf(content)
    const [opening, ...more] = text.split('\n')
    const nudge = (
      <>
        <Badge>Automatic</Badge> {opening}
      </>
    )
    if (origin === 'nudge' && more.length === 0) return <Line icon={Zap}>{nudge}</Line>
    const command = commandStateOf(message)
    const head =
      origin === 'nudge' && !command
        ? { icon: Zap, label: nudge }
        : {
            icon: BookOpen,
            label: command ? `What /${command.name} told the agent` : (source?.label ?? 'Context'),
          }

    return (
      <Fold {...folding} {...head}>
        <Scroller code>
          <LongText text={text} />
        </Scroller>
      </Fold>
    )
  }
  return (
    <div className={styles.bubble}>
      {origin === 'program' && <Badge>From the program</Badge>}
      {parts?.map((part) => <PartView key={part.id} part={part} {...folding} />) ??
        content.map((block, index) => <BlockView key={index} block={block} />)}
    </div>
  )
}

const BlockView = ({ block }: { block: UserBlock }) =>
  isText(block) ? <Words text={block.text} /> : <Thumbnail image={block} />

function Words({ text }: { text: string }) {
  const Box = text.length > LONG ? Scroller : 'div'
  return (
    text && (
      <Box>
        <LongText text={text} />
      </Box>
    )
  )
}

function PartView({ part, ...folding }: { part: Part } & Folding) {
  const host = useHost()
  switch (part.type) {
    case 'text':
      return <Words text={part.text} />
    case 'image':
      return (
        <div className={styles.part}>
          <Thumbnail image={part.image} />
          <Words text={part.caption} />
        </div>
      )
    case 'voice':
      return (
        <div className={styles.part}>
          {/* oxlint-disable-next-line jsx-a11y/media-has-caption -- its words are just below */}
          <audio
            controls
            preload="metadata"
            src={storedUrl(part.file, host)}
            aria-label="Voice note"
          />
          <Words text={part.text} />
        </div>
      )
    case 'file':
      return (
        <div>
          <Fold {...folding} icon={FileText} label={part.name}>
            <Scroller code>
              <LongText text={part.text} />
            </Scroller>
          </Fold>
        </div>
      )
  }
}
