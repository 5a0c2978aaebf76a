package p;

import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;

/** Each case gets to its subclass `H` in another way. */
public class Triggers {
    static final MethodHandles.Lookup LOOKUP = MethodHandles.publicLookup();
    static final MethodType VOID = MethodType.methodType(void.class);

    public static class SureMethodHandle { public static int x; public static class H extends SureMethodHandle { public static void m() {} }
        static { try { LOOKUP.findStatic(H.class, "m", VOID).invokeExact(); } catch (Throwable e) { throw new Error(e); } } }
    public static class SureAdaptedHandle { public static int x; public static class H extends SureAdaptedHandle { public static void m(int n) {} }
        static { try { MethodHandles.insertArguments(LOOKUP.findStatic(H.class, "m", MethodType.methodType(void.class, int.class)), 0, 1).asType(VOID).invoke(); }
            catch (Throwable e) { throw new Error(e); } } }
    public static class SureConstructorHandle { public static int x; public static class H extends SureConstructorHandle {}
        static { try { LOOKUP.findConstructor(H.class, VOID).invoke(); } catch (Throwable e) { throw new Error(e); } } }
    public static class SureGetterHandle { public static int x; public static class H extends SureGetterHandle { public static int y; }
        static { try { LOOKUP.findStaticGetter(H.class, "y", int.class).invoke(); } catch (Throwable e) { throw new Error(e); } } }
    public static class SureUnreflected { public static int x; public static class H extends SureUnreflected { public static void m() {} }
        static { try { LOOKUP.unreflect(H.class.getMethod("m")).invoke(); } catch (Throwable e) { throw new Error(e); } } }
    public static class SureVarHandle { public static int x; public static class H extends SureVarHandle { public static int y; }
        static { try { LOOKUP.findStaticVarHandle(H.class, "y", int.class).set(1); } catch (Exception e) { throw new Error(e); } } }
    public static class SureGetDouble { public static int x; public static class H extends SureGetDouble { public static double y; }
        static { try { H.class.getField("y").getDouble(null); } catch (Exception e) { throw new Error(e); } } }
    public static class SureSetChar { public static int x; public static class H extends SureSetChar { public static char y; }
        static { try { H.class.getField("y").setChar(null, 'a'); } catch (Exception e) { throw new Error(e); } } }
    public static class SureAllFields { public static int x; public static class H extends SureAllFields { public static int y; }
        static { try { for (Field field : H.class.getDeclaredFields()) field.get(null); } catch (Exception e) { throw new Error(e); } } }
    public static class SureEnsured { public static int x; public static class H extends SureEnsured {}
        static { try { MethodHandles.lookup().ensureInitialized(H.class); } catch (Exception e) { throw new Error(e); } } }
    public static class SureSerialized { public static int x;
        public static class H extends SureSerialized implements Serializable { private static final long serialVersionUID = 1; }
        static { ObjectStreamClass.lookup(H.class); } }
    public static class SureProxy { public static int x; public interface I { int Y = SureProxy.x; default void m() {} }
        static { Proxy.newProxyInstance(I.class.getClassLoader(), new Class<?>[] {I.class}, (proxy, method, arguments) -> null); } }
    public static class SureHandler { public static int x; public static class H extends SureHandler {}
        static { ((Runnable) Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> new H())).run(); } }
    public static class SureComparator { public static int x; public static class H extends SureComparator {}
        static { new ArrayList<>(List.of(1, 2)).sort((a, b) -> new H().hashCode()); } }
    public static class SureToString { public static int x; public static class H extends SureToString {}
        static final String TEXT = "a " + new Object() { @Override public String toString() { return "" + new H().hashCode(); } }; }

    public static class SafeUnusedHandle { public static int x; public static class H extends SafeUnusedHandle { public static void m() {} }
        static { try { LOOKUP.findStatic(H.class, "m", VOID); } catch (Exception e) { throw new Error(e); } } }
    public static class SafeUnusedField { public static int x; public static class H extends SafeUnusedField { public static int y; }
        static { try { H.class.getField("y").getName(); } catch (Exception e) { throw new Error(e); } } }
    public static class SafeLoaded { public static int x; public static class H extends SafeLoaded {}
        static { try { Class.forName("p.Triggers$SafeLoaded$H", false, Triggers.class.getClassLoader()); } catch (Exception e) { throw new Error(e); } } }
}
