import java.text.SimpleDateFormat;
import java.util.Locale;

class Dates {
    static final SimpleDateFormat FORMAT = new SimpleDateFormat("EEEE d MMMM yyyy", Locale.FRANCE);
}
