class Index {
    static final long CHECKSUM = Work.mix(40_000_000);
}
