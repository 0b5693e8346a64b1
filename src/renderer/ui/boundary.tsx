import { CircleAlert } from 'lucide-react'
import { Component, type ReactNode, Suspense } from 'react'
import { messageOf } from '../../shared/errors.ts'
import { Button } from './button.tsx'
import { EmptyState } from './status.tsx'

/** Waits for a lazy pane, and keeps a fault in it from blanking the rest of the window. */
export class Boundary extends Component<{ children: ReactNode }, { fault: string | null }> {
  override state = { fault: null }

  static getDerivedStateFromError = (error: unknown) => ({ fault: messageOf(error) })

  override render() {
    if (this.state.fault === null) return <Suspense>{this.props.children}</Suspense>
    return (
      <EmptyState
        icon={CircleAlert}
        title="This could not be shown"
        action={<Button onClick={() => location.reload()}>Reload the window</Button>}
      >
        Nothing is lost. The cause: {this.state.fault}
      </EmptyState>
    )
  }
}
