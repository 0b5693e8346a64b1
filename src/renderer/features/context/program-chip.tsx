import { FileCode, Play, X } from 'lucide-react'
import { useShallow } from 'zustand/react/shallow'
import { api } from '../../ipc/api.ts'
import { useFresh, useQuery } from '../../ipc/use-query.ts'
import { useSessionList } from '../../stores/sessions.ts'
import { Button, IconButton } from '../../ui/button.tsx'
import { fileName } from '../../ui/format.ts'
import { useHost } from '../../ui/machine.ts'
import { showError } from '../../ui/toast.tsx'
import { pickProgram } from './dialogs.tsx'
import styles from './context.module.css'

/** Offers a program until the session has begun. After that the inspector shows it. */
export function ProgramChip({ sessionId }: { sessionId: string }) {
  const unbegun = useSessionList(
    useShallow(({ sessions }) => {
      const session = sessions.get(sessionId)
      if (session?.state.status !== 'idle' || session.tally.promptAt + session.tally.turns > 0) {
        return null
      }
      return { workspace: session.workspace, program: session.options.program }
    }),
  )
  return unbegun && <Chip sessionId={sessionId} {...unbegun} />
}

function Chip(props: { sessionId: string; workspace: string; program: string | null }) {
  const { sessionId, workspace, program } = props
  const host = useHost()
  const { data, reload } = useQuery('listPrograms', { workspace }, { host })
  useFresh(reload)
  if (!program && !data?.length) return null
  const choose = (chosen: string | null) =>
    api.updateSession({ sessionId, options: { program: chosen } })
  return (
    <>
      <Button
        size="small"
        variant={program ? 'secondary' : 'ghost'}
        icon={FileCode}
        className={styles.chip}
        onClick={() => pickProgram({ path: workspace, host }, choose)}
      >
        <span className={styles.name}>{program ? fileName(program) : 'Use a program…'}</span>
      </Button>
      {program && (
        <>
          <IconButton
            size="small"
            icon={X}
            label="Use no program"
            onClick={() => choose(null).catch(showError)}
          />
          <Button
            size="small"
            variant="ghost"
            icon={Play}
            onClick={() => api.resume({ sessionId }).catch(showError)}
          >
            Run without a prompt
          </Button>
        </>
      )}
    </>
  )
}
