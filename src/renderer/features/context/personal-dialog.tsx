import { countFindings, groupFindings } from '../../../shared/model/context.ts'
import type { PersonalAnswer } from '../../../shared/model/trust.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { useHost } from '../../ui/machine.ts'
import { Callout } from '../../ui/status.tsx'
import { FindingGroup } from './findings.tsx'
import styles from './context.module.css'

export default function PersonalDialog({ onClose }: { onClose: () => void }) {
  const host = useHost()
  const { data, error } = useQuery('personalOffer', {}, { host })
  const say = useAction((answer: PersonalAnswer) =>
    api.at(host).answerPersonal({ answer }).then(onClose),
  )
  const fault = error ?? say.error
  if (!data && !error) return null

  const isUsed = data?.answer === 'accepted'
  const actions = (
    <>
      <Button onClick={() => say.run('declined')}>
        {isUsed ? 'Stop using it' : 'Do not use it'}
      </Button>
      <Button variant="primary" onClick={isUsed ? onClose : () => say.run('accepted')}>
        {isUsed ? 'Close' : 'Use it'}
      </Button>
    </>
  )
  return (
    <Dialog
      size="wide"
      title={isUsed ? 'Your Claude Code set-up' : 'Use your Claude Code set-up?'}
      description={
        data
          ? `${data.folder} has ${countFindings(data.found)}. In use, they hold in every workspace, and so do your later edits there. Reprise never writes to that folder.`
          : undefined
      }
      actions={actions}
      onClose={onClose}
    >
      {groupFindings(data?.found ?? []).map((group) => (
        <div key={group.title} className={styles.item}>
          <FindingGroup {...group} />
        </div>
      ))}
      {fault && <Callout tone="danger">{fault}</Callout>}
    </Dialog>
  )
}
