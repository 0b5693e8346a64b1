import { X } from 'lucide-react'
import { countFindings } from '../../../shared/model/context.ts'
import { api } from '../../ipc/api.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { Button, IconButton } from '../../ui/button.tsx'
import { useHost } from '../../ui/machine.ts'
import { Callout } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import { reviewPersonal } from './dialogs.tsx'
import styles from './context.module.css'

/** Shown until it is answered. The Context tab can change the answer. */
export function PersonalBanner() {
  const host = useHost()
  const { data } = useQuery('personalOffer', {}, { topics: ['trust'], host })
  if (!data || data.answer === 'accepted' || data.answer === 'declined') return null
  const decline = () => api.at(host).answerPersonal({ answer: 'declined' }).catch(showError)
  const actions = (
    <>
      <Button size="small" onClick={() => reviewPersonal(host)}>
        Review…
      </Button>
      <IconButton size="small" icon={X} label="Do not use it" onClick={decline} />
    </>
  )
  return (
    <section className={styles.banner} aria-label="Your Claude Code set-up">
      <Callout action={actions}>
        Use your Claude Code set-up? {data.folder}
        {host !== undefined && ` on ${host}`} has {countFindings(data.found)}.
      </Callout>
    </section>
  )
}
