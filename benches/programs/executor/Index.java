class Index {
    static final long CHECKSUM = Work.mix(80_000_000);
}
