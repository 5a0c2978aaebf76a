
    /** As much of a class file (JVMS 4) as it takes to find a method's code and to add constants. */
    static class ClassBytes {
        final byte[] bytes;
        final int[] constants;
        final int poolEnd, methods;
        final ByteArrayOutputStream added = new ByteArrayOutputStream();
        final DataOutputStream pool = new DataOutputStream(added);
        char count;

        ClassBytes(byte[] original) {
            bytes = original.clone();
            constants = new int[count = at(8).getChar()];
            int next = 10;
            for (int index = 1; index < count; index++) {
                int tag = bytes[constants[index] = next];
                next += tag == 1 ? 3 + at(next + 1).getChar() : "...5599335555..435533".charAt(tag) - '0';
                if (tag == 5 || tag == 6) index++;
            }
            poolEnd = next;
            next += 8 + 2 * at(next + 6).getChar();
            int fields = at(next).getChar();
            for (next += 2; fields > 0; fields--) next = skipMember(next, new ArrayList<>());
            methods = next;
        }

        /** The offsets of the Code attributes of the methods of this name, or of all for null. */
        List<Integer> codeOf(String name) throws IOException {
            List<Integer> found = new ArrayList<>();
            for (int left = at(methods).getChar(), next = methods + 2; left > 0; left--) {
                boolean isWanted = name == null || text(at(next + 2).getChar()).equals(name);
                List<Integer> attributes = new ArrayList<>();
                next = skipMember(next, attributes);
                for (int attribute : attributes) {
                    if (isWanted && text(at(attribute).getChar()).equals("Code")) found.add(attribute);
                }
            }
            return found;
        }

        int skipMember(int start, List<Integer> attributes) {
            int next = start + 8;
            for (int left = at(start + 6).getChar(); left > 0; left--) {
                attributes.add(next);
                next += 6 + at(next + 2).getInt();
            }
            return next;
        }

        ByteBuffer at(int offset) { return ByteBuffer.wrap(bytes, offset, bytes.length - offset); }
        boolean isInterface() { return (at(poolEnd).getChar() & 0x200) != 0; }
        char part(int constant, int number) { return at(constants[constant] + 1 + 2 * number).getChar(); }

        String text(int constant) throws IOException {
            return new DataInputStream(new ByteArrayInputStream(bytes, constants[constant] + 1, bytes.length)).readUTF();
        }

        char constant(int tag, int... parts) throws IOException {
            if (count == 0xFFFF) throw new IOException("its constant pool is full");
            pool.write(tag);
            for (int part : parts) pool.writeChar(part);
            return count++;
        }

        char textConstant(String text) throws IOException {
            char index = constant(1);
            pool.writeUTF(text);
            return index;
        }

        char classConstant(String name) throws IOException { return constant(7, textConstant(name)); }

        char methodConstant(int owner, String name, String descriptor) throws IOException {
            return constant(10, owner, constant(12, textConstant(name), textConstant(descriptor)));
        }

        /** The file with its new constants, and with `length` bytes at `offset` replaced. */
        byte[] with(int offset, int length, byte[] replacement) {
            ByteBuffer out = ByteBuffer.allocate(bytes.length + added.size() + replacement.length - length);
            out.put(bytes, 0, poolEnd).putChar(8, count).put(added.toByteArray()).put(bytes, poolEnd, offset - poolEnd);
            return out.put(replacement).put(bytes, offset + length, bytes.length - offset - length).array();
        }
    }
