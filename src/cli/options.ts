import { type Command, InvalidArgumentError, Option } from 'commander';
import { UserError } from '../errors.ts';

export function configOption(): Option {
  return new Option('-c, --config <file>', "the ring's config").default('lobbyring.toml');
}

export function examples(command: Command, ...lines: string[]): Command {
  const heading = lines.length === 1 ? 'Example' : 'Examples';
  return command.addHelpText('after', `\n${heading}:\n${lines.map((line) => `  ${line}`).join('\n')}`);
}

/** Makes one of our parsers an option's, so that a refusal names the flag. */
export function argument<T>(parser: (text: string) => T): (text: string) => T {
  return (text) => {
    try {
      return parser(text);
    } catch (error) {
      throw error instanceof UserError ? new InvalidArgumentError(error.message) : error;
    }
  };
}
