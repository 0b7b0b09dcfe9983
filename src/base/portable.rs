//! Values that go to other processes of the same release, trait objects among them.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::{Arc, LazyLock, Mutex};

use serde::de::{DeserializeOwned, DeserializeSeed, Error as _, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{Error, Result, lock};

/// Something of the caller's, such as a Python object, that the core only keeps alive and hands back.
pub type Handle = Arc<dyn Any + Send + Sync>;

thread_local!(static LEFT_BEHIND: RefCell<Vec<Handle>> = const { RefCell::new(Vec::new()) });

/// The bytes, and the handles that [`leave_behind`] met.
pub fn pack(value: &impl Serialize) -> Result<(Vec<u8>, Vec<Handle>)> {
    let bytes = postcard::to_extend(value, Vec::new());
    let handles = LEFT_BEHIND.take();
    Ok((bytes.map_err(|_| error!(Job, "NOT_SERIALIZABLE", "A task can't be sent. A path may not be UTF-8."))?, handles))
}

pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(Error::internal)
}

/// For `#[serde(with)]`.
pub mod leave_behind {
    use super::*;

    pub fn serialize<S: serde::Serializer>(handle: &Handle, out: S) -> std::result::Result<S::Ok, S::Error> {
        LEFT_BEHIND.with_borrow_mut(|handles| handles.push(handle.clone()));
        out.serialize_unit()
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> std::result::Result<Handle, D::Error> {
        <()>::deserialize(input).map(|()| Arc::new(()) as Handle)
    }
}

/// One of the few names that are constants in the process that sent it.
pub type Name = &'static str;

pub fn interned<'de, D: Deserializer<'de>>(input: D) -> std::result::Result<Name, D::Error> {
    static NAMES: LazyLock<Mutex<HashSet<Name>>> = LazyLock::new(Mutex::default);
    let (text, mut names) = (String::deserialize(input)?, lock(&NAMES));
    let name = names.get(&*text).copied().unwrap_or_else(|| text.leak());
    names.insert(name);
    Ok(name)
}

/// A value that can be sent as a trait object. `portable!` implements this.
pub trait Portable: erased_serde::Serialize + Send + Sync {
    fn tag(&self) -> Name;
}

/// Reads one of the types that implement the trait `T`.
pub struct Loader<T: ?Sized> {
    pub tag: Name,
    pub load: fn(&mut dyn erased_serde::Deserializer) -> erased_serde::Result<Box<T>>,
}

impl<'de, T: ?Sized> DeserializeSeed<'de> for &Loader<T> {
    type Value = Box<T>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> std::result::Result<Box<T>, D::Error> {
        (self.load)(&mut <dyn erased_serde::Deserializer>::erase(input)).map_err(D::Error::custom)
    }
}

pub struct Tagged<T: ?Sized>(pub std::marker::PhantomData<T>);

impl<'de, T: ?Sized> Visitor<'de> for Tagged<T>
where
    Loader<T>: inventory::Collect,
{
    type Value = Box<T>;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a tag and a value")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> std::result::Result<Box<T>, A::Error> {
        let (tag, unknown) = (pair.next_element::<String>()?, || A::Error::custom("an unknown type"));
        let loader = inventory::iter::<Loader<T>>.into_iter().find(|loader| Some(loader.tag) == tag.as_deref());
        pair.next_element_seed(loader.ok_or_else(unknown)?)?.ok_or_else(unknown)
    }
}

/// `portable!(trait Shape)` lets serde handle `dyn Shape`, given `portable!(Circle: Shape)` for each type.
macro_rules! portable {
    (trait $kind:ident) => {
        inventory::collect!($crate::base::portable::Loader<dyn $kind>);

        impl serde::Serialize for dyn $kind {
            fn serialize<S: serde::Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
                $crate::base::deep(|| (self.tag(), self as &dyn erased_serde::Serialize).serialize(out))
            }
        }

        impl<'de> serde::Deserialize<'de> for Box<dyn $kind> {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
                let visitor = $crate::base::portable::Tagged(std::marker::PhantomData);
                $crate::base::deep(|| input.deserialize_tuple(2, visitor))
            }
        }
    };
    ($type:ident: $kind:ident) => {
        impl $crate::base::portable::Portable for $type {
            fn tag(&self) -> &'static str {
                stringify!($type)
            }
        }

        inventory::submit!($crate::base::portable::Loader::<dyn $kind> {
            tag: stringify!($type),
            load: |input| Ok(Box::new(erased_serde::deserialize::<$type>(input)?)),
        });
    };
}
