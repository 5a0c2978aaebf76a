class Template {
    static String render(String heading) {
        StringBuilder page = new StringBuilder(heading);
        for (int row = 0; row < 300_000; row++) {
            page.append("<tr><td>").append(row).append("</td></tr>");
        }
        return page.toString();
    }
}
