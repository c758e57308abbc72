"""The types of the language and of a few frameworks, as far as they carry a project's own types along.

A package's name `a.B` is described by `a$B`. Whatever is left out is a built-in of unknown type.
"""

from collections.abc import Mapping
from functools import cache

from kg.scan.languages.javascript.parsing import parse

_DECLARATIONS = """
interface Container<K, V> {}
interface Iterable<T> extends Container<number, T> {}
interface Iterator<T> extends Iterable<T> { next(): { value: T } }
type AsyncIterable<T> = Iterable<T>; type ArrayLike<T> = Iterable<T>; type IterableIterator<T> = Iterator<T>;
type Generator<T> = Iterator<T>; type AsyncGenerator<T> = Iterator<T>;
type AsyncIterableIterator<T> = Iterator<T>;
type Visit<T> = (item: T, index: number, all: T[]) => unknown;
declare class Array<T> extends Iterable<T> {
  static from<A, B>(items: Iterable<A>, change: (item: A) => B): B[];
  static from<A>(items: Iterable<A>): A[];
  static isArray(value: unknown): boolean;
  at(): T; pop(): T; shift(): T; find(f: Visit<T>): T; findLast(f: Visit<T>): T;
  push(...items: T[]): number; unshift(...items: T[]): number;
  slice(): T[]; splice(start: number, count?: number, ...items: T[]): T[]; concat(...items: (T | T[])[]): T[];
  reverse(): T[]; toReversed(): T[]; fill(item: T): T[]; filter(f: Visit<T>): T[];
  sort(f?: (a: T, b: T) => number): T[]; toSorted(f?: (a: T, b: T) => number): T[];
  forEach(f: Visit<T>): void; some(f: Visit<T>): boolean; every(f: Visit<T>): boolean;
  findIndex(f: Visit<T>): number; findLastIndex(f: Visit<T>): number;
  map<U>(f: (item: T, index: number, all: T[]) => U): U[];
  flatMap<U>(f: (item: T) => U[] | U): U[];
  reduce(f: (sum: T, item: T) => T): T;
  reduce<U>(f: (sum: U, item: T) => U, first: U): U;
  reduceRight<U>(f: (sum: U, item: T) => U, first: U): U;
  values(): Iterator<T>; entries(): Iterator<[number, T]>;
}
declare class Set<T> extends Iterable<T> {
  constructor(items?: Iterable<T>);
  add(item: T): this; forEach(f: (item: T) => void): void; values(): Iterator<T>; keys(): Iterator<T>;
}
declare class Map<K, V> extends Iterable<[K, V]> {
  constructor(items?: Iterable<[K, V]>);
  get(key: K): V; set(key: K, value: V): this; forEach(f: (value: V, key: K) => void): void;
  keys(): Iterator<K>; values(): Iterator<V>; entries(): Iterator<[K, V]>;
}
declare class WeakMap<K, V> extends Map<K, V> {}
declare class WeakRef<T> { constructor(target: T); deref(): T }
declare class Promise<T> {
  constructor(run: (resolve: (value: T) => void) => void);
  static resolve<A>(value: Promise<A> | A): Promise<A>;
  static all<A>(items: Iterable<Promise<A> | A>): Promise<A[]>;
  then<U>(f: (value: T) => Promise<U> | U): Promise<U>; catch(): Promise<T>; finally(): Promise<T>;
}
declare class Object {
  static values<V>(all: Record<string, V>): V[];
  static entries<V>(all: Record<string, V>): [string, V][];
  static freeze<A>(value: A): A;
  static assign<A, B, C>(target: A, source: B, more?: C): A & B & C;
}
declare function structuredClone<A>(value: A): A;
type ReadonlyArray<T> = T[]; type ReadonlySet<T> = Set<T>; type ReadonlyMap<K, V> = Map<K, V>;
type PromiseLike<T> = Promise<T>; type Record<K, V> = Container<K, V>;
type Partial<T> = T; type Required<T> = T; type Readonly<T> = T; type NonNullable<T> = T; type NoInfer<T> = T;
type Pick<T> = T; type Omit<T> = T; type Exclude<T> = T; type Extract<T> = T;

interface Current<T> { current: T }
interface Context<T> { Provider(props: { value: T }): void }
declare class react$Component<P, S> { props: P; state: S;
setState(change: S | ((state: S, props: P) => S)): void }
declare class react$PureComponent<P, S> extends react$Component<P, S> {}
interface react$FC<P> { (props: P): void }
interface react$FunctionComponent<P> extends react$FC<P> {}
interface react$ComponentType<P> extends react$FC<P> {}
interface react$RefObject<T> extends Current<T> {}
interface react$MutableRefObject<T> extends Current<T> {}
interface react$Context<T> extends Context<T> {}
type react$PropsWithChildren<P> = P;
declare function react$forwardRef<R, P>(render: (props: P) => void): (props: P) => void;
declare function react$memo<F>(render: F): F;
declare function react$useCallback<F>(f: F): F;
declare function react$useMemo<T>(make: () => T): T;
declare function react$useState<T>(first?: (() => T) | T): [T, (next: T | ((last: T) => T)) => void];
declare function react$useRef<T>(first?: T): Current<T>;
declare function react$createRef<T>(): Current<T>;
declare function react$createContext<T>(first: T): Context<T>;
declare function react$useContext<T>(context: Context<T>): T;

interface vue$Ref<T> { value: T }
interface vue$ComputedRef<T> extends vue$Ref<T> {}
declare function vue$ref<T>(first?: T): vue$Ref<T>;
declare function vue$shallowRef<T>(first?: T): vue$Ref<T>;
declare function vue$computed<T>(get: () => T): vue$Ref<T>;
declare function vue$reactive<T>(value: T): T;
declare function defineProps<T>(): T;
declare function withDefaults<T>(props: T): T;
declare function $state<T>(first?: T): T;
declare function $derived<T>(value: T): T;
"""


@cache
def outline() -> Mapping[str, object]:
    return parse("library.ts", _DECLARATIONS).outline
