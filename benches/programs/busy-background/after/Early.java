class Early extends Thread {
    @Override
    public void run() {
        try {
            Class.forName("Tables");
        } catch (ClassNotFoundException impossible) {
            throw new AssertionError(impossible);
        }
    }
}
