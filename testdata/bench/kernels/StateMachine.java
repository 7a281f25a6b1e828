/** Switches: a scanner whose states are an enum, and a small stack machine. */
public class StateMachine {
    static final int ROUNDS = 105 * Integer.getInteger("scale", 1);
    static final int PUSH = 0, LOAD = 1, STORE = 2, ADD = 3, MULTIPLY = 4, JUMP_IF_NOT_ZERO = 5, RETURN = 6;

    enum State { START, WORD, NUMBER, STRING, ESCAPE, COMMENT }

    static State start(char c) {
        return switch (c) {
            case '"' -> State.STRING;
            case '#' -> State.COMMENT;
            case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9' -> State.NUMBER;
            default -> c >= 'a' && c <= 'z' ? State.WORD : State.START;
        };
    }

    static int scan(char[] text) {
        State state = State.START;
        int hash = 0;
        for (char c : text) {
            State next = switch (state) {
                case START, NUMBER -> start(c);
                case WORD -> c >= '0' && c <= '9' ? State.WORD : start(c);
                case STRING -> c == '"' ? State.START : c == '\\' ? State.ESCAPE : State.STRING;
                case ESCAPE -> State.STRING;
                case COMMENT -> c == '\n' ? State.START : State.COMMENT;
            };
            if (next != state) {
                hash = hash * 31 + next.ordinal();
            }
            state = next;
        }
        return hash;
    }

    static int execute(int[] code, int[] variables) {
        int[] stack = new int[8];
        int top = 0;
        int pc = 0;
        while (true) {
            switch (code[pc++]) {
                case PUSH -> stack[top++] = code[pc++];
                case LOAD -> stack[top++] = variables[code[pc++]];
                case STORE -> variables[code[pc++]] = stack[--top];
                case ADD -> stack[--top - 1] += stack[top];
                case MULTIPLY -> stack[--top - 1] *= stack[top];
                case JUMP_IF_NOT_ZERO -> pc = stack[--top] != 0 ? code[pc] : pc + 1;
                case RETURN -> {
                    return stack[--top];
                }
                default -> throw new IllegalStateException("bad instruction");
            }
        }
    }

    public static void main(String[] args) {
        char[] text = "let total2 = 1024 * (count + 7); # running sum\nprint(\"a \\\"b\\\"\", total2)\n".repeat(2000).toCharArray();
        int[] code = {
            LOAD, 1, PUSH, 33, MULTIPLY, LOAD, 0, ADD, STORE, 1,
            LOAD, 0, PUSH, -1, ADD, STORE, 0,
            LOAD, 0, JUMP_IF_NOT_ZERO, 0,
            LOAD, 1, RETURN,
        };
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            checksum = checksum * 31 + scan(text) + execute(code, new int[] {25_000, round});
        }
        System.out.println(checksum);
    }
}
