//! Calling the JDK's function types, and Kotlin's.

use clinit_bytecode::Text;

use crate::{code::split_descriptor, follow::Interpreter, memory::Value};

impl<'p> Interpreter<'p> {
    /// Calls `function` with `input` for each parameter, if `interface` is the descriptor of a function type.
    pub(super) fn call_function(
        &mut self,
        interface: Text<'p>,
        function: Value,
        input: Value,
    ) -> Option<Value> {
        let class = interface.class_of_descriptor()?;
        let (name, descriptor) = function_method(class)?;
        let inputs = split_descriptor(Text::new(descriptor.as_bytes())).0.len();
        let arguments: Vec<_> = [function].into_iter().chain(std::iter::repeat_n(input, inputs)).collect();
        Some(match self.heap.is_known(function) || self.walk.runs.is_some() {
            true => self.invoke_virtual(class, [name, descriptor], &arguments),
            false => Value::Unknown,
        })
    }
}

pub(in crate::follow) fn is_function_type(class: Text<'_>) -> bool {
    function_method(class).is_some()
        || class.starts_with("kotlin/jvm/functions/")
        || class.starts_with("scala/Function")
}

/// The one abstract method of a function type.
pub(super) fn function_method(class: Text<'_>) -> Option<(&'static str, &'static str)> {
    let class = str::from_utf8(class.as_bytes()).ok()?;
    Some(match class.strip_prefix("java/util/function/").unwrap_or(class) {
        "java/lang/Runnable" | "java/util/TimerTask" => ("run", "()V"),
        "java/util/concurrent/Callable" => ("call", "()Ljava/lang/Object;"),
        "java/security/PrivilegedAction" | "java/security/PrivilegedExceptionAction" => {
            ("run", "()Ljava/lang/Object;")
        }
        "kotlin/jvm/functions/Function0" => ("invoke", "()Ljava/lang/Object;"),
        "java/util/Comparator" => ("compare", "(Ljava/lang/Object;Ljava/lang/Object;)I"),
        "BooleanSupplier" => ("getAsBoolean", "()Z"),
        "IntSupplier" => ("getAsInt", "()I"),
        "LongSupplier" => ("getAsLong", "()J"),
        "DoubleSupplier" => ("getAsDouble", "()D"),
        "Supplier" => ("get", "()Ljava/lang/Object;"),
        "Function" | "UnaryOperator" => ("apply", "(Ljava/lang/Object;)Ljava/lang/Object;"),
        "BiFunction" | "BinaryOperator" => {
            ("apply", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;")
        }
        "Consumer" => ("accept", "(Ljava/lang/Object;)V"),
        "BiConsumer" => ("accept", "(Ljava/lang/Object;Ljava/lang/Object;)V"),
        "Predicate" => ("test", "(Ljava/lang/Object;)Z"),
        "BiPredicate" => ("test", "(Ljava/lang/Object;Ljava/lang/Object;)Z"),
        "ObjIntConsumer" => ("accept", "(Ljava/lang/Object;I)V"),
        "ObjLongConsumer" => ("accept", "(Ljava/lang/Object;J)V"),
        "ObjDoubleConsumer" => ("accept", "(Ljava/lang/Object;D)V"),
        "ToIntBiFunction" => ("applyAsInt", "(Ljava/lang/Object;Ljava/lang/Object;)I"),
        "ToLongBiFunction" => ("applyAsLong", "(Ljava/lang/Object;Ljava/lang/Object;)J"),
        "ToDoubleBiFunction" => ("applyAsDouble", "(Ljava/lang/Object;Ljava/lang/Object;)D"),
        "LongToIntFunction" => ("applyAsInt", "(J)I"),
        "LongToDoubleFunction" => ("applyAsDouble", "(J)D"),
        "DoubleToIntFunction" => ("applyAsInt", "(D)I"),
        "DoubleToLongFunction" => ("applyAsLong", "(D)J"),
        "java/util/stream/IntStream$IntMapMultiConsumer" => {
            ("accept", "(ILjava/util/function/IntConsumer;)V")
        }
        "java/util/stream/LongStream$LongMapMultiConsumer" => {
            ("accept", "(JLjava/util/function/LongConsumer;)V")
        }
        "java/util/stream/DoubleStream$DoubleMapMultiConsumer" => {
            ("accept", "(DLjava/util/function/DoubleConsumer;)V")
        }
        "ToIntFunction" => ("applyAsInt", "(Ljava/lang/Object;)I"),
        "ToLongFunction" => ("applyAsLong", "(Ljava/lang/Object;)J"),
        "ToDoubleFunction" => ("applyAsDouble", "(Ljava/lang/Object;)D"),
        "IntFunction" => ("apply", "(I)Ljava/lang/Object;"),
        "IntConsumer" => ("accept", "(I)V"),
        "IntPredicate" => ("test", "(I)Z"),
        "IntUnaryOperator" => ("applyAsInt", "(I)I"),
        "IntBinaryOperator" => ("applyAsInt", "(II)I"),
        "IntToLongFunction" => ("applyAsLong", "(I)J"),
        "IntToDoubleFunction" => ("applyAsDouble", "(I)D"),
        "LongFunction" => ("apply", "(J)Ljava/lang/Object;"),
        "LongConsumer" => ("accept", "(J)V"),
        "LongPredicate" => ("test", "(J)Z"),
        "LongUnaryOperator" => ("applyAsLong", "(J)J"),
        "LongBinaryOperator" => ("applyAsLong", "(JJ)J"),
        "DoubleFunction" => ("apply", "(D)Ljava/lang/Object;"),
        "DoubleConsumer" => ("accept", "(D)V"),
        "DoublePredicate" => ("test", "(D)Z"),
        "DoubleUnaryOperator" => ("applyAsDouble", "(D)D"),
        "DoubleBinaryOperator" => ("applyAsDouble", "(DD)D"),
        _ => return None,
    })
}
