<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

/** The plugin's jobs in Action Scheduler. Their queues are the plugin's tables, so a lost run loses nothing. */
final class Jobs
{
    public const DROPS = 'flashgate_sync_drops';
    public const REPORTS = 'flashgate_report_orders';
    public const RAFFLES = 'flashgate_send_raffle_emails';
    public const GROUP = 'flashgate';

    private const ALL = [self::DROPS, self::REPORTS, self::RAFFLES];
    /** The event in WP-Cron of the plugin's first version. */
    private const OLD_CRON = 'flashgate_reports';
    /** WP-Cron starts Action Scheduler once a minute. A job with that very interval would miss every other start. */
    private const EVERY_SECONDS = 45;
    /** One run stays below Action Scheduler's and PHP's usual time limits. */
    private const RUN_SECONDS = 20;

    public static function attach(): void
    {
        // Each look costs queries, which visitors' requests are spared.
        add_action('admin_init', static fn () => wp_doing_ajax() || self::schedule());
        add_action('action_scheduler_before_process_queue', self::schedule(...));
    }

    public static function unschedule(): void
    {
        wp_clear_scheduled_hook(self::OLD_CRON);
        if (function_exists('as_unschedule_all_actions')) {
            as_unschedule_all_actions('', [], self::GROUP);
        }
    }

    /** How many seconds the latest of the jobs is overdue. */
    public static function delay(): int
    {
        $times = array_filter(array_map('as_next_scheduled_action', self::ALL), 'is_int');
        return time() - min([time(), ...$times]);
    }

    /**
     * @param callable(): bool $step Tells whether to go on.
     * @return bool Whether the time ran out first.
     */
    public static function work(callable $step, int $seconds = self::RUN_SECONDS): bool
    {
        $end = time() + $seconds;
        do {
            $more = $step();
        } while ($more && time() < $end);
        return $more;
    }

    /** Has a job run once more as soon as it can, unless such a run is due already. */
    public static function goOn(string $job): void
    {
        if (as_get_scheduled_actions(['hook' => $job, 'status' => 'pending', 'date' => time(), 'per_page' => 1], 'ids') === []) {
            as_enqueue_async_action($job, [], self::GROUP);
        }
    }

    public static function log(string $subject, string $failure): void
    {
        wc_get_logger()->error("$subject: $failure", ['source' => 'flashgate']);
    }

    private static function schedule(): void
    {
        foreach (self::ALL as $job) {
            if (!as_has_scheduled_action($job)) {
                as_schedule_recurring_action(time(), self::EVERY_SECONDS, $job, [], self::GROUP, true, 1);
            }
        }
        wp_clear_scheduled_hook(self::OLD_CRON);
    }
}
