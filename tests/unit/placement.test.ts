import { expect, test } from 'vitest'
import { placeOnScreen } from '../../src/main/desktop/placement.ts'

const laptop = { x: 0, y: 25, width: 1440, height: 875 }
const monitor = { x: -2560, y: 0, width: 2560, height: 1440 }

test('a window that fits its screen stays where it was', () => {
  const bounds = { x: -2000, y: 100, width: 1800, height: 1200 }
  expect(placeOnScreen(bounds, [laptop, monitor])).toEqual(bounds)
})

test('a window whose screen is gone moves to the first one, and shrinks to fit', () => {
  expect(placeOnScreen({ x: -2000, y: 100, width: 1800, height: 1200 }, [laptop])).toEqual(laptop)
})

test('a window over an edge moves onto the screen that shows most of it', () => {
  const bounds = { x: -700, y: -50, width: 800, height: 600 }
  expect(placeOnScreen(bounds, [laptop, monitor])).toEqual({ ...bounds, x: -800, y: 0 })
})
