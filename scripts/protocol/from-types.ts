// TypeScript types as JSON Schema. It follows them as they are written, which keeps their names,
// order and comments, and asks the compiler for those that are computed.
import { type Node, SyntaxKind, type TypeNode } from 'typescript/ast'
import * as is from 'typescript/ast/is'
import { type Checker, type Symbol, SymbolFlags, type Type, TypeFlags } from 'typescript/sync'
import { refTo, type Schema } from '../../src/shared/protocol/schema/shapes.ts'
import { parseJson } from '../../src/shared/json.ts'

const KEYWORDS = new Map([
  [TypeFlags.String, { type: 'string' }],
  [TypeFlags.Number, { type: 'number' }],
  [TypeFlags.Null, { type: 'null' }],
  [TypeFlags.Unknown, {}],
])

const unwrapped = (comment: string) => comment.replace(/\s*\n[\s*]*/g, ' ').trim()

export const described = <Value extends object>(value: Value, comment = '') => ({
  ...(comment && { description: unwrapped(comment) }),
  ...value,
})

/** Literals become one `enum`. */
function anyOf(members: Schema[]): Schema {
  const isLiteral = (member: Schema) => 'const' in member && !member.description
  const values = members.filter(isLiteral).map((member) => member.const)
  const isBoolean = values.length === 2 && values.includes(true) && values.includes(false)
  const literals = isBoolean ? { type: 'boolean' } : { enum: values }
  const all = values.length > 1 ? [literals, ...members.filter((it) => !isLiteral(it))] : members
  return all.length > 1 ? { anyOf: all } : (all[0] as Schema)
}

/** The compiler attaches no comment to a member of a union. */
function commentBefore(member: Node, previous: Node | undefined, union: Node): string | undefined {
  const between = union.getSourceFile().text.slice(previous?.end ?? union.pos, member.pos)
  return /\/\*\*(.*)\*\//s.exec(between)?.[1]
}

/** Each named type of `src/` that is met goes into `definitions`, unless that has it already. */
export function createTypeReader(checker: Checker, definitions: Record<string, Schema>) {
  const declarers = new Map<string, Symbol>()
  const declarationOf = (symbol: Symbol) => symbol.declarations[0]?.resolve()

  function isNamed(symbol: Symbol | undefined): symbol is Symbol {
    const isType = symbol && symbol.flags & (SymbolFlags.Interface | SymbolFlags.TypeAlias)
    return Boolean(isType && !symbol.declarations[0]?.path.includes('/node_modules/'))
  }

  /** A field marked `@internal` is a client's own, so one that a host sends is dropped. */
  const travels = (field: Symbol) =>
    !field.getJsDocTags(checker).some(({ name }) => name === 'internal')

  function ofName(symbol: Symbol): Schema {
    const { name } = symbol
    if ((declarers.get(name) ?? symbol) !== symbol) {
      throw new Error(`Two types of the protocol are named ${name}: rename one.`)
    }
    declarers.set(name, symbol)
    if (!definitions[name]) {
      // It may refer to itself.
      definitions[name] = {}
      const declaration = declarationOf(symbol)
      const schema =
        declaration && is.isTypeAliasDeclaration(declaration)
          ? ofNode(declaration.type)
          : ofObject(checker.getDeclaredTypeOfSymbol(symbol))
      for (const { name: keyword, text = '' } of symbol.getJsDocTags(checker)) {
        schema[keyword] = parseJson(text) ?? text.trim()
      }
      definitions[name] = described(schema, symbol.getDocumentationComment(checker))
    }
    return refTo(name)
  }

  function ofNode(node: TypeNode): Schema {
    if (is.isParenthesizedTypeNode(node)) return ofNode(node.type)
    if (is.isTypeOperatorNode(node) && node.operator === SyntaxKind.ReadonlyKeyword) {
      return ofNode(node.type)
    }
    if (is.isArrayTypeNode(node)) return { type: 'array', items: ofNode(node.elementType) }
    if (is.isIntersectionTypeNode(node)) return { allOf: node.types.map(ofNode) }
    if (is.isUnionTypeNode(node)) {
      const members = node.types.filter(({ kind }) => kind !== SyntaxKind.UndefinedKeyword)
      return anyOf(
        members.map((it, at) => described(ofNode(it), commentBefore(it, members[at - 1], node))),
      )
    }
    if (is.isTypeReferenceNode(node) && !node.typeArguments) {
      const found = checker.getSymbolAtLocation(node.typeName)
      const isImport = found && found.flags & SymbolFlags.Alias
      const symbol = isImport ? checker.getAliasedSymbol(found) : found
      if (isNamed(symbol)) return ofName(symbol)
      const declaration = symbol && declarationOf(symbol)
      if (declaration && is.isTypeParameterDeclaration(declaration) && declaration.defaultType) {
        return ofNode(declaration.defaultType)
      }
    }
    return ofStructure(checker.getTypeFromTypeNode(node))
  }

  function ofType(type: Type): Schema {
    const symbol = type.getAliasSymbol() ?? type.getSymbol()
    const isPlain = isNamed(symbol) && checker.getDeclaredTypeOfSymbol(symbol) === type
    return isPlain ? ofName(symbol) : ofStructure(type)
  }

  function ofStructure(type: Type): Schema {
    const keyword = KEYWORDS.get(type.flags)
    if (keyword) return { ...keyword }
    if (type.isLiteralType()) return { const: type.value }
    if (type.isIntersectionType()) return { allOf: type.getTypes().map(ofType) }
    if (type.isUnionType()) {
      const members = type.getTypes().filter(({ flags }) => !(flags & TypeFlags.Undefined))
      return anyOf(members.map(ofType))
    }
    if (type.isTypeReference() && checker.isArrayLikeType(type)) {
      const items = checker.getTypeArguments(type).map(ofType)
      return checker.isTupleType(type)
        ? { type: 'array', prefixItems: items, minItems: items.length, items: false }
        : { type: 'array', items: items[0] }
    }
    if (type.isObjectType() && type.getCallSignatures().length === 0) return ofObject(type)
    throw new Error(`The protocol cannot carry ${checker.typeToString(type)}, which is not JSON.`)
  }

  function ofObject(type: Type): Schema {
    const fields = type.getProperties().filter(travels)
    const required = fields.filter(({ flags }) => !(flags & SymbolFlags.Optional))
    const others = type.getStringIndexType()
    return {
      type: 'object',
      ...(fields.length > 0 && {
        properties: Object.fromEntries(fields.map((field) => [field.name, ofField(field)])),
      }),
      ...(required.length > 0 && { required: required.map(({ name }) => name) }),
      ...(others && { additionalProperties: ofType(others) }),
    }
  }

  function ofField(field: Symbol): Schema {
    const type = checker.getTypeOfSymbol(field)
    const declaration = declarationOf(field)
    const node = declaration && is.isPropertySignatureDeclaration(declaration) && declaration.type
    // A mapped type keeps a field's declaration, also where it gives it another type.
    const isAsWritten =
      node && checker.getTypeFromTypeNode(node).getNonNullableType() === type.getNonNullableType()
    const schema = isAsWritten ? ofNode(node) : ofType(type)
    return described(schema, field.getDocumentationComment(checker))
  }

  return { ofNode, ofField }
}
