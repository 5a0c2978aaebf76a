class Report {
    private static final String TEMPLATE = Template.render(Dates.FORMAT.toPattern());

    static String title() {
        return "report";
    }

    static String page() {
        return TEMPLATE;
    }
}
