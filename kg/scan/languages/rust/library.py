"""The standard types, as far as they carry a project's own types along.

Each is written as a trait, whose supertraits give it more methods, and a smart pointer as an alias of what
it holds. Another crate's `a::B` is described by `a_B`. Whatever is left out is a built-in of unknown type.
"""

from collections.abc import Mapping
from functools import cache

from kg.scan.languages.rust.parsing import parse

_DECLARATIONS = """
trait Container<K, V> {}
fn Some<T>(value: T) -> Option<T>;
fn Ok<T>(value: T) -> Result<T>;
trait Iterator<T>: Container<usize, T> {
    fn iter(self) -> Iterator<T>; fn iter_mut(self) -> Iterator<T>; fn into_iter(self) -> Iterator<T>;
    fn rev(self) -> Iterator<T>; fn skip(self) -> Iterator<T>; fn take(self) -> Iterator<T>;
    fn chain(self) -> Iterator<T>; fn cloned(self) -> Iterator<T>; fn copied(self) -> Iterator<T>;
    fn peekable(self) -> Iterator<T>; fn by_ref(self) -> Iterator<T>; fn drain(self) -> Iterator<T>;
    fn next(self) -> Option<T>; fn next_back(self) -> Option<T>; fn last(self) -> Option<T>;
    fn nth(self) -> Option<T>; fn peek(self) -> Option<T>; fn min(self) -> Option<T>;
    fn max(self) -> Option<T>;
    fn enumerate(self) -> Iterator<(usize, T)>; fn collect(self) -> Vec<T>;
    fn zip<U>(self, other: Container<usize, U>) -> Iterator<(T, U)>;
    fn map<U>(self, f: fn(T) -> U) -> Iterator<U>;
    fn filter_map<U>(self, f: fn(T) -> Container<usize, U>) -> Iterator<U>;
    fn flat_map<U>(self, f: fn(T) -> Container<usize, U>) -> Iterator<U>;
    fn find_map<U>(self, f: fn(T) -> Option<U>) -> Option<U>;
    fn fold<U>(self, first: U, f: fn(U, T)) -> U;
    fn filter(self, f: fn(T)) -> Iterator<T>; fn inspect(self, f: fn(T)) -> Iterator<T>;
    fn take_while(self, f: fn(T)) -> Iterator<T>; fn skip_while(self, f: fn(T)) -> Iterator<T>;
    fn find(self, f: fn(T)) -> Option<T>; fn position(self, f: fn(T));
    fn max_by_key(self, f: fn(T)) -> Option<T>; fn min_by_key(self, f: fn(T)) -> Option<T>;
    fn any(self, f: fn(T)); fn all(self, f: fn(T)); fn for_each(self, f: fn(T));
    fn try_for_each(self, f: fn(T));
}
type IntoIterator<T> = Iterator<T>; type DoubleEndedIterator<T> = Iterator<T>; type Future<T> = T;
trait Vec<T>: Iterator<T> {
    fn first(self) -> Option<T>; fn first_mut(self) -> Option<T>; fn last_mut(self) -> Option<T>;
    fn get(self) -> Option<T>; fn get_mut(self) -> Option<T>; fn pop(self) -> Option<T>;
    fn front(self) -> Option<T>; fn back(self) -> Option<T>; fn pop_front(self) -> Option<T>;
    fn pop_back(self) -> Option<T>;
    fn remove(self) -> T; fn swap_remove(self) -> T;
    fn as_ref(self) -> Self; fn as_mut(self) -> Self; fn as_slice(self) -> Self; fn to_vec(self) -> Self;
    fn retain(self, f: fn(T)); fn sort_by(self, f: fn(T, T)); fn sort_by_key(self, f: fn(T));
}
trait VecDeque<T>: Vec<T> {} trait HashSet<T>: Vec<T> {} trait BTreeSet<T>: Vec<T> {}
trait Option<T>: Iterator<T> {
    fn unwrap(self) -> T; fn expect(self) -> T; fn unwrap_or(self) -> T; fn unwrap_or_else(self) -> T;
    fn unwrap_or_default(self) -> T; fn get_or_insert_with(self) -> T;
    fn as_ref(self) -> Self; fn as_mut(self) -> Self; fn as_deref(self) -> Self;
    fn as_deref_mut(self) -> Self;
    fn take(self) -> Self; fn cloned(self) -> Self; fn copied(self) -> Self; fn or(self) -> Self;
    fn or_else(self) -> Self; fn filter(self, f: fn(T)) -> Self;
    fn ok(self) -> Option<T>; fn ok_or(self) -> Result<T>; fn ok_or_else(self) -> Result<T>;
    fn context(self) -> Result<T>; fn with_context(self) -> Result<T>;
    fn map<U>(self, f: fn(T) -> U) -> Option<U>; fn and_then<U>(self, f: fn(T) -> U) -> U;
    fn map_or<U>(self, other: U, f: fn(T) -> U) -> U;
    fn map_or_else<U>(self, other: fn(), f: fn(T) -> U) -> U;
    fn is_some_and(self, f: fn(T));
}
trait Result<T, E>: Container<E, T> + Option<T> {
    fn map_err(self, f: fn(E)) -> Result<T>; fn unwrap_err(self) -> E;
}
trait HashMap<K, V>: Iterator<(K, V)> {
    fn get(self) -> Option<V>; fn get_mut(self) -> Option<V>; fn remove(self) -> Option<V>;
    fn keys(self) -> Iterator<K>; fn values(self) -> Iterator<V>; fn values_mut(self) -> Iterator<V>;
    fn into_values(self) -> Iterator<V>; fn entry(self) -> Slot<V>;
}
trait BTreeMap<K, V>: HashMap<K, V> {}
trait Slot<V> { fn or_insert(self) -> V; fn or_insert_with(self) -> V; fn or_default(self) -> V; }
type Box<T> = T; impl<T> Box<T> { fn new(value: T) -> T; fn pin(value: T) -> T; }
type Rc<T> = T; impl<T> Rc<T> { fn new(value: T) -> T; fn clone(value: T) -> T; }
type Arc<T> = T; impl<T> Arc<T> { fn new(value: T) -> T; fn clone(value: T) -> T; }
type Pin<T> = T; type Cow<T> = T; type ManuallyDrop<T> = T; type LazyLock<T> = T; type once_cell_Lazy<T> = T;
type Ref<T> = T; type RefMut<T> = T; type MutexGuard<T> = T; type RwLockReadGuard<T> = T;
type RwLockWriteGuard<T> = T;
trait Weak<T> { fn upgrade(self) -> Option<T>; }
trait RefCell<T> {
    fn new(value: T) -> RefCell<T>; fn borrow(self) -> T; fn borrow_mut(self) -> T; fn into_inner(self) -> T;
}
trait Cell<T> { fn get(self) -> T; }
trait OnceLock<T> { fn get(self) -> Option<T>; fn get_or_init(self) -> T; }
trait Mutex<T> { fn new(value: T) -> Mutex<T>; fn lock(self) -> Result<T>; }
trait RwLock<T> { fn new(value: T) -> RwLock<T>; fn read(self) -> Result<T>; fn write(self) -> Result<T>; }
trait tokio_Mutex<T> { fn lock(self) -> T; fn read(self) -> T; fn write(self) -> T; }
trait tokio_RwLock<T>: tokio_Mutex<T> {} trait parking_lot_Mutex<T>: tokio_Mutex<T> {}
trait parking_lot_RwLock<T>: tokio_Mutex<T> {}
"""


@cache
def outline() -> Mapping[str, object]:
    return parse("library.rs", _DECLARATIONS).outline
