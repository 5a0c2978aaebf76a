import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.ImmutableMap;

class Caches {
    static final Cache<String, String> PAGES = CacheBuilder.newBuilder().maximumSize(1000).recordStats().build();

    static {
        PAGES.putAll(ImmutableMap.of("/", "home", "/about", "about"));
    }
}
