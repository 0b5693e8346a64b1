import { Pause, Play } from 'lucide-react'
import { useRef, useState } from 'react'
import { storedUrl } from '../../../../shared/addresses.ts'
import { Button } from '../../../ui/button.tsx'
import { showError } from '../../../ui/toast.tsx'

export function formatClock(ms: number): string {
  const seconds = Math.round(ms / 1000)
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`
}

export function PlayButton({ file, durationMs }: { file: string; durationMs: number }) {
  const audio = useRef<HTMLAudioElement>(null)
  const [playing, setPlaying] = useState(false)
  const toggle = () => (playing ? audio.current?.pause() : audio.current?.play().catch(showError))
  const length = formatClock(durationMs)
  return (
    <>
      <Button
        size="small"
        icon={playing ? Pause : Play}
        aria-label={`${playing ? 'Pause' : 'Play'} ${length}`}
        onClick={toggle}
      >
        {length}
      </Button>
      {/* oxlint-disable-next-line jsx-a11y/media-has-caption -- its words stand beside it */}
      <audio
        ref={audio}
        src={storedUrl(file)}
        preload="none"
        onPlay={() => setPlaying(true)}
        onPause={() => setPlaying(false)}
      />
    </>
  )
}
