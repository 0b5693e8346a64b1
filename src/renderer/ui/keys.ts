import type { KeyboardEvent as ReactKeyboardEvent } from 'react'

const IS_MAC = navigator.userAgent.includes('Macintosh')

/** What an input method reports for the keys that it consumes. */
const IME_KEY_CODE = 229

export const isComposing = (event: KeyboardEvent): boolean =>
  event.isComposing || event.keyCode === IME_KEY_CODE

/**
 * Whether the event is exactly `keys`, such as `Enter`, `Shift+Enter` or `Mod+K`. `Mod` is Command
 * on macOS and Control elsewhere. Nothing matches while an input method is composing.
 */
export function isKey(event: KeyboardEvent | ReactKeyboardEvent, keys: string): boolean {
  const native = 'nativeEvent' in event ? event.nativeEvent : event
  const names = keys.split('+')
  const mod = names.includes('Mod')
  return (
    !isComposing(native) &&
    isMainKey(native, names.at(-1) ?? '') &&
    native.metaKey === (mod && IS_MAC) &&
    native.ctrlKey === ((mod && !IS_MAC) || names.includes('Ctrl')) &&
    native.altKey === names.includes('Alt') &&
    native.shiftKey === names.includes('Shift')
  )
}

function isMainKey(event: KeyboardEvent, name: string): boolean {
  if (event.key.toLowerCase() === name.toLowerCase()) return true
  // Where the layout gives no Latin letter or digit, the key's place stands for one.
  return !/^[a-z\d]$/i.test(event.key) && [`Key${name}`, `Digit${name}`].includes(event.code)
}

const SYMBOLS: Record<string, string> = {
  ArrowUp: '↑',
  ArrowDown: '↓',
  Escape: 'Esc',
  ...(IS_MAC ? { Mod: '⌘', Ctrl: '⌃', Alt: '⌥', Shift: '⇧' } : { Mod: 'Ctrl' }),
}

export const formatKeys = (keys: string): string =>
  keys
    .split('+')
    .map((name) => SYMBOLS[name] ?? name)
    .join(IS_MAC ? '' : '+')
