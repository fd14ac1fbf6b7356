import { join } from 'node:path';
import { HISTORY_FILE } from '../../control/history.ts';
import { SECOND } from '../../text/duration.ts';
import { HOME_DIR, MEND_FILE, WAKE_FILE } from './layout.ts';
import { reclaimCommand } from './reclaim.ts';
import { type Access, sandbox } from './sandbox.ts';
import type { Site } from './site.ts';
import { literal, type Settings, unitFile, word } from './unit-file.ts';

/** In a lobby's directory: reasons to start for as long as they exist, and reasons that count once for each write. */
const STANDING_REASONS = ['flag/up', 'flag/forceup', 'spec/up', 'spec/forceup', 'spec/peer/full'];
const PASSING_REASONS = ['spec/restart', 'spec/forcerestart', 'flag/restart', 'flag/forcerestart'];

export interface Features {
  /** The prebuilt rewriting library. */
  shim: string | undefined;
  sync: boolean;
  serve: 'dashboard' | 'webhooks' | undefined;
}

export interface Units {
  /** Unit files by name. */
  files: Record<string, string>;
  /** Those that the target starts and that then stay active. */
  wanted: string[];
}

export function ringUnits(site: Site, features: Features): Units {
  const { layout, config } = site;
  const others = {
    ...mendUnits(site),
    ...(features.sync && syncUnits(site)),
    ...(features.serve && serveUnit(site, features.serve)),
  };
  const wanted = [
    ...config.lobbies.map(({ ring }) => layout.lobby(ring.id, 'path')),
    ...Object.keys(others).filter((unit) => unit === layout.serve || !unit.endsWith('.service')),
  ];
  const target = unitFile({
    Unit: { Description: `Ring of lobbies in ${literal(config.dir)}`, Wants: [layout.mend('service'), ...wanted] },
    Install: { WantedBy: 'multi-user.target' },
  });
  return { files: { [layout.target]: target, ...lobbyUnits(site, features.shim), ...others }, wanted };
}

function head({ layout }: Site, description: string): Settings {
  return { Description: `${description} (${layout.prefix})`, PartOf: layout.target };
}

function command({ lobbyring, layout }: Site, ...args: string[]): string {
  return [...lobbyring.map(word), ...args, '--config', layout.config].join(' ');
}

function confined({ user, config, path }: Site, access: Access, ...variables: string[]): Settings {
  return {
    Environment: [`HOME=${join(config.dir, HOME_DIR)}`, `PATH=${path.join(':')}`, ...variables].map(word),
    SyslogIdentifier: '%N',
    ...sandbox(user, access),
  };
}

/** For all that runs no game. */
function tightlyConfined(site: Site): Settings {
  return { ...confined(site, site.own), ProtectControlGroups: 'yes', SystemCallArchitectures: 'native' };
}

const ONLINE = { Wants: 'network-online.target', After: 'network-online.target' };

function lobbyUnits(site: Site, shim: string | undefined): Record<string, string> {
  const { layout, config } = site;
  const inLobby = (file: string): string => `${literal(config.dir)}/%i/${file}`;
  const seconds = (ms: number): number => Math.ceil(ms / SECOND);
  const brake = Math.max(1, seconds(config.lobbies[0]?.ring.brake ?? 0));
  const drain = Math.max(...config.lobbies.map(({ draintimeout }) => draintimeout || Number.POSITIVE_INFINITY));
  const confinement = confined(site, site.games, ...(shim ? [`LOBBYRING_SHIM=${shim}`] : []));
  // The shell sleeps, not Node: that holds next to no memory, and also paces a lobby whose Node has gone.
  const afterStop = [
    'case $$SERVICE_RESULT in exec-condition) ;;',
    // A supervisor that ended well has left nothing to tidy.
    `success) : >${word(join(config.dir, MEND_FILE))};;`,
    `*) "$$@" || sleep ${brake};; esac`,
  ];
  const shell = (script: string, verb: string): string =>
    `/bin/sh -c '${script}' - ${command(site, 'unit', verb, '%i')}`;
  return {
    [layout.lobby('', 'path')]: unitFile({
      Unit: head(site, 'Reasons to start lobby %i'),
      Path: {
        PathExists: [...STANDING_REASONS, `stat/${WAKE_FILE}`].map(inLobby),
        PathChanged: PASSING_REASONS.map(inLobby),
      },
    }),
    [layout.lobby('', 'service')]: unitFile({
      Unit: {
        ...head(site, 'Lobby %i'),
        ...ONLINE,
        // At boot, the schedule is applied before any lobby looks at its controls.
        After: [ONLINE.After, layout.mend('service')],
        StartLimitIntervalSec: '5',
        StartLimitBurst: '10',
      },
      Service: {
        Type: 'exec',
        ExecCondition: shell(`"$$@" || { sleep ${brake}; exit 1; }`, 'may-start'),
        ExecStart: command(site, 'lobby', '--member', '%i'),
        ExecStopPost: shell(afterStop.join(' '), 'stopped'),
        // systemd's names for 4, 5 and 6: down, stop and restart.
        SuccessExitStatus: 'NOPERMISSION NOTINSTALLED NOTCONFIGURED',
        RestartForceExitStatus: 'NOTCONFIGURED',
        KillMode: 'mixed',
        TimeoutStartSec: String(brake + 90),
        TimeoutStopSec: Number.isFinite(drain) ? String(seconds(drain + config.game.stop.grace) + 90) : 'infinity',
        Delegate: 'yes',
        EnvironmentFile: `-${layout.etc}/%i.env`,
        ...confinement,
        BindReadOnlyPaths: [confinement.BindReadOnlyPaths ?? [], `-${layout.etc}/%i.hosts:/etc/hosts`].flat(),
      },
    }),
  };
}

function mendUnits(site: Site): Record<string, string> {
  const { layout, config, user } = site;
  const prepare = [
    ['rm', '-rf', join(config.dir, MEND_FILE)],
    ['mkdir', '-p', '-m', '770', config.dir],
    reclaimCommand(config.dir, user, false),
    ['chown', user, layout.config],
  ].map((words) => words.map(word).join(' '));
  const paths = config.lobbies.map(({ ring }) => layout.lobby(ring.id, 'path')).concat(layout.mend('path'));
  const revive = [
    `systemctl -q is-active ${layout.target} || exit 0`,
    `systemctl reset-failed "${layout.lobby('*', 'path')}" "${layout.lobby('*', 'service')}"`,
    'systemctl start --no-block "$$@"',
  ];
  return {
    [layout.mend('path')]: unitFile({
      Unit: head(site, 'Changes to the ring'),
      Path: {
        PathExists: literal(join(config.dir, MEND_FILE)),
        PathChanged: config.lobbies
          .flatMap(({ specdir, flagdir, statdir }) => [specdir, flagdir, join(statdir, HISTORY_FILE)])
          .map(literal),
      },
    }),
    // A schedule's edges fall on whole minutes.
    [layout.mend('timer')]: unitFile({
      Unit: head(site, 'Look over the ring each minute'),
      Timer: { OnCalendar: '*-*-* *:*:00 UTC', AccuracySec: '100ms' },
    }),
    [layout.mend('service')]: unitFile({
      Unit: { ...head(site, 'Mend the ring'), RequiresMountsFor: word(config.dir), StartLimitIntervalSec: '0' },
      Service: {
        Type: 'oneshot',
        // Root runs only these few system tools, never Node or a file that the ring's account could change.
        ExecStartPre: `+/bin/sh -c '${prepare.join('; ')}'`,
        ExecStart: `-${command(site, 'unit', 'mend')}`,
        ExecStartPost: `+/bin/sh -c '${revive.join('; ')}' - ${paths.join(' ')}`,
        TimeoutStartSec: '90',
        // A pass that finds nothing leaves nothing in the journal.
        SyslogLevel: 'notice',
        LogLevelMax: 'notice',
        ...tightlyConfined(site),
        RestrictAddressFamilies: 'AF_UNIX',
      },
    }),
  };
}

function syncUnits(site: Site): Record<string, string> {
  const { layout, config } = site;
  return {
    [layout.sync('path')]: unitFile({
      Unit: head(site, 'New records'),
      Path: { PathChanged: config.lobbies.map(({ logdir }) => literal(logdir)) },
    }),
    // A path unit hears nothing while its service runs.
    [layout.sync('timer')]: unitFile({
      Unit: head(site, 'Records that came during a pass'),
      Timer: { OnActiveSec: '1min', OnUnitInactiveSec: '15min' },
    }),
    [layout.sync('service')]: unitFile({
      Unit: {
        ...head(site, 'Publish records'),
        ...ONLINE,
        After: [ONLINE.After, layout.mend('service')],
        StartLimitIntervalSec: '0',
      },
      Service: {
        Type: 'oneshot',
        ExecStart: command(site, 'sync'),
        Restart: 'on-failure',
        RestartSec: '1min',
        Nice: '10',
        EnvironmentFile: `-${layout.syncEnvironment}`,
        ...tightlyConfined(site),
      },
    }),
  };
}

function serveUnit(site: Site, serve: 'dashboard' | 'webhooks'): Record<string, string> {
  const { layout } = site;
  return {
    [layout.serve]: unitFile({
      Unit: {
        ...head(site, serve === 'dashboard' ? 'Dashboard' : 'Webhooks'),
        ...ONLINE,
        After: [ONLINE.After, layout.mend('service')],
        StartLimitIntervalSec: '0',
      },
      Service: {
        Type: 'exec',
        ExecStart: command(site, 'serve', ...(serve === 'dashboard' ? [] : ['--no-dashboard'])),
        Restart: 'always',
        RestartSec: '5',
        ...tightlyConfined(site),
      },
    }),
  };
}
