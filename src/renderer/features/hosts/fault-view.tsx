import type { HostFault } from '../../../shared/model/hosts.ts'
import { CodeBlock } from '../../ui/code-block.tsx'
import styles from './hosts.module.css'

/** What is wrong with a host, and the commands that mend it. */
export function FaultView({ fault }: { fault: HostFault }) {
  const { message, suggestedCommand, commands = suggestedCommand ? [suggestedCommand] : [] } = fault
  return (
    <div className={styles.fault}>
      <p>{message.replace(suggestedCommand ?? '', '')}</p>
      {commands.map((command) => (
        <CodeBlock key={command} code={command} />
      ))}
    </div>
  )
}
