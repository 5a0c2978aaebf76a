class Report {
    private static class Holder {
        static final String TEMPLATE = Template.render(Dates.FORMAT.toPattern());
    }

    static String title() {
        return "report";
    }

    static String page() {
        return Holder.TEMPLATE;
    }
}
