import { Server, ServerOff } from 'lucide-react'
import type { HostState } from '../../../shared/model/hosts.ts'
import { useHostView } from '../../stores/hosts.ts'
import styles from './hosts.module.css'

/** A link that keeps trying has not changed its state with each try. */
export function standingOf(state: HostState): 'Connected' | 'Connecting' | 'Not reached' {
  if (state.status === 'connected') return 'Connected'
  return state.fault ? 'Not reached' : 'Connecting'
}

/** A host's name, with the state of its link. */
export function HostTag({ host }: { host: string }) {
  const state = useHostView(host)?.state
  const standing = state ? standingOf(state) : 'Connecting'
  return (
    <span className={styles.tag} data-standing={standing} title={`${host}: ${standing}`}>
      {standing === 'Not reached' ? <ServerOff aria-hidden /> : <Server aria-hidden />}
      <span>{host}</span>
      <span className="visually-hidden">: {standing}</span>
    </span>
  )
}
