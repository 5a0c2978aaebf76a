
    static class Arguments {
        /** It has a folder to itself, since an entry may write beside it. */
        static File emptyFile() throws IOException {
            Path folder = Files.createTempDirectory("argument");
            return Files.createFile(folder.resolve("empty")).toFile();
        }

        /** An object whose methods give zero, false, an empty string or null. */
        static <T> T doingNothing(Class<T> type) {
            InvocationHandler handler = (self, method, arguments) -> {
                Class<?> result = method.getReturnType();
                if (result == void.class) return null;
                if (method.getName().equals("equals") && result == boolean.class && arguments != null) return self == arguments[0];
                return result == String.class ? "" : Array.get(Array.newInstance(result, 1), 0);
            };
            return type.cast(java.lang.reflect.Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
        }
    }
