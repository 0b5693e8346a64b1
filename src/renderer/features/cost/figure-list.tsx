export function FigureList(props: { className: string | undefined; figures: string[][] }) {
  return (
    <dl className={props.className}>
      {props.figures.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  )
}
