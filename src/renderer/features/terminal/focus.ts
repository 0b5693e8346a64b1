import { runCommand } from '../../stores/commands.ts'
import { openInspector, useNavigation } from '../../stores/navigation.ts'

let focusRequested = false

export function requestFocus(): void {
  focusRequested = true
}

/**
 * A terminal takes the focus only when asked for. One that merely appears, as on switching
 * sessions, would catch what was meant for the message and run it.
 */
export function takeFocusRequest(): boolean {
  const requested = focusRequested || document.activeElement?.matches('[role="tab"]:hover')
  focusRequested = false
  return Boolean(requested)
}

/** Moves into the terminal, or out of it and back to the message. */
export function toggleTerminal(): void {
  const input = document.querySelector<HTMLElement>('.xterm textarea')
  if (!input) {
    requestFocus()
    openInspector('terminal')
  } else if (input === document.activeElement) {
    useNavigation.setState({ inspector: false })
    void runCommand('focusComposer')
  } else {
    input.focus()
  }
}
