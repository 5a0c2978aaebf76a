class Early extends Thread {
    @Override
    public void run() {
        try {
            Class.forName("Caches");
        } catch (ClassNotFoundException impossible) {
            throw new AssertionError(impossible);
        }
    }
}
