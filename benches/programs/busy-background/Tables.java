class Tables {
    static final long CHECKSUM = Work.mix(40_000_000);
}
